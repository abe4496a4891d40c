import { FileUp } from "lucide-preact";
import { useRef } from "preact/hooks";
import { api } from "../../api";
import { toastError } from "../../ui/toasts";

/** Posts a chosen file, and passes on the answer. */
export function CsvButton<T>({
  text,
  path,
  onDone,
}: {
  text: string;
  path: string;
  onDone(answer: T): void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const send = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const body = new FormData();
    body.append("file", currentTarget.files?.[0] as File);
    currentTarget.value = "";
    api<T>("POST", path, body).then(onDone, toastError);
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
