import { FileUp } from "lucide-preact";
import { useRef } from "preact/hooks";
import { type Answer, api, type Body, type Path } from "../../api";
import { toastError } from "../../ui/toasts";

/** Posts a chosen file, and passes on the answer. */
export function CsvButton<P extends string>({
  text,
  path,
  onDone,
}: {
  text: string;
  path: Path<"POST", P>;
  onDone(answer: Answer<"POST", P>): void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const send = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const body = new FormData();
    body.append("file", currentTarget.files?.[0] as File);
    currentTarget.value = "";
    api<"POST", P>("POST", path, body as Body<"POST", P>).then(onDone, toastError);
  };
  return (
    <>
      <button type="button" class="button" onClick={() => input.current?.click()}>
        <FileUp /> {text}
      </button>
      <input ref={input} type="file" accept=".csv,.tsv,.txt" hidden onChange={send} />
    </>
  );
}
