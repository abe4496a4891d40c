import { LoaderCircle, TriangleAlert } from "lucide-preact";
import { show } from "./app";
import { Empty } from "./controls";

/** Shows a spinner until `open` has shown the workspace, or says why it could not. */
export async function opening(name: string, open: () => Promise<void>): Promise<void> {
  show(
    <div class="empty whole-page" role="status">
      <LoaderCircle class="spin" />
      Opening {name}…
    </div>,
  );
  try {
    await open();
  } catch (error) {
    show(
      <Empty icon={TriangleAlert} title={`${name} could not be opened`}>
        <p>{(error as Error).message}</p>
        <a class="button" href={location.href}>
          Try again
        </a>
      </Empty>,
    );
  }
}
