import { Dialog } from "./controls";
import { type Command, keyName } from "./shortcuts";

export type Sheet = Record<string, Pick<Command, "name" | "keys">[]>;

export function ShortcutSheet({ groups, onClose }: { groups: Sheet; onClose(): void }) {
  return (
    <Dialog title="Shortcuts" wide onClose={onClose}>
      <div class="sheet">
        {Object.entries(groups).map(([title, commands]) => (
          <section key={title}>
            <h3>{title}</h3>
            {commands.map(({ name, keys }) => (
              <p key={name}>
                {name} <kbd>{keyName(keys[0])}</kbd>
              </p>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
