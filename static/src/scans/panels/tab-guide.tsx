import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Guide } from "../../ui/guide";
import { stored } from "../../ui/stored";

/** Shows until it is dismissed in this browser. */
export function TabGuide({
  id,
  title,
  children,
}: {
  id: string;
  title: string;
  children: ComponentChildren;
}) {
  const seen = useMemo(() => stored(`guide.${id}`, false), [id]);
  return seen.value ? null : (
    <Guide title={title} onDismiss={() => (seen.value = true)}>
      {children}
    </Guide>
  );
}
