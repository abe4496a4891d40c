/** The card over the canvas that shows photos, in every tab. */

import { type Signal, useSignal } from "@preact/signals";
import * as icons from "lucide-preact";
import { CommandButtons, IconButton, keepFocus, toggle } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";
import type { Photos } from "./photos";
import { Picture, Thumbnail } from "./picture";
import "../../styles/photos.css";

export function photoCommands(photos: Photos) {
  const isEnabled = () => photos.isOpen.value && photos.photo !== undefined;
  return {
    open: { name: "Photos of the selection", keys: ["\\"], icon: icons.Camera, ...toggle(photos.isOpen) },
    spot: { name: "Photos of the spot under the pointer", keys: ["'"], run: () => photos.showSpot() },
    previous: { name: "Previous photo", keys: [","], repeats: true, isEnabled, run: () => photos.step(-1) },
    next: { name: "Next photo", keys: ["."], repeats: true, isEnabled, run: () => photos.step(1) },
    stand: {
      name: "Stand where the photo was taken",
      keys: [";"],
      icon: icons.ScanEye,
      isEnabled,
      run: () => photos.standAtPhoto(),
    },
    labels: { name: "Labels on the photo", keys: [":"], icon: icons.Tags, ...toggle(photos.showsLabels) },
    large: { name: "Larger photo", keys: ["|"], icon: icons.Maximize2, ...toggle(photos.isLarge) },
  } satisfies Record<string, Command>;
}

export type PhotoViewer = { photos: Photos; commands: ReturnType<typeof photoCommands> };

export function PhotoPanel({ photos, commands }: PhotoViewer) {
  const hovered = useSignal(-1);
  if (!photos.isOpen.value) return null;
  const [{ photo }, best, status] = [photos, photos.best.value, photos.status.value];
  const turns = best?.quarter_turns ?? 0;
  const keyOf = ({ frame, bounds }: NonNullable<typeof photo>) => `${frame} ${bounds}`;
  return (
    <section class={`card photos ${photos.isLarge.value ? "large" : ""}`} aria-label="Photos">
      <header>
        <h2 class="clip grow">{photos.title}</h2>
        <CommandButtons commands={[commands.labels, commands.stand, commands.large]} />
        <IconButton
          icon={icons.X}
          name="Close the photos"
          keys={commands.open.keys[0]}
          onClick={() => commands.open.run()}
        />
      </header>
      <div class={`photo-holder ${turns % 2 ? "portrait" : ""}`}>
        {photo && (
          <Picture key={keyOf(photo)} photos={photos} photo={photo} turns={turns} hovered={hovered} />
        )}
        <Hovered photos={photos} face={hovered} />
        {(status || !best) && (
          <p class="photo-status" role="status">
            {status || "Select a label, or point at the scan and press the apostrophe key."}
            {photos.hasFailed.value && (
              <button type="button" class="button" onClick={() => photos.retry()}>
                Try again
              </button>
            )}
          </p>
        )}
      </div>
      <div class="photo-strip">
        {best?.photos.map((each, i) => (
          <button
            key={keyOf(each)}
            type="button"
            aria-label={`Show photo ${each.frame}`}
            aria-pressed={each === photo}
            data-tip={`Frame ${each.frame}`}
            data-keys=", ."
            onMouseDown={keepFocus}
            onClick={() => (photos.position.value = i)}
          >
            <Thumbnail photos={photos} photo={each} turns={turns} />
          </button>
        ))}
      </div>
    </section>
  );
}

function Hovered({ photos, face }: { photos: Photos; face: Signal<number> }) {
  const { scan } = photos.workspace;
  if (face.value < 0) return null;
  void scan.document.replica.version.value;
  return <p class="photo-name clip">{scan.labelAt(face.value)?.fullName ?? "unlabelled"}</p>;
}
