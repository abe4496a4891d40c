import { batch, type Signal, signal } from "@preact/signals";
import { api } from "../../api";
import type { Fit, Job } from "../../api-types";
import { context } from "../../context";
import { finished } from "../../jobs";
import { stored } from "../../ui/stored";
import { toast, toastError } from "../../ui/toasts";
import { keepAsking } from "../latest";
import type { Manual } from "../manual";
import { type Piece, shapeOf } from "../plan";
import { type Camera, set } from "../records";
import { cameraOf } from "./cameras";

/** In units of IoU. A pose that leads its best rival by less needs a person to choose, here and in review. */
const CLOSE_CALL = 0.03;

/** What a piece was when poses were asked for. */
interface Basis {
  shape: string;
  mask: number;
  /** The saved pose that they would replace. */
  pose: string;
}

interface Offer {
  poses: Camera[];
  chosen: number;
  basis: Basis;
}

interface Found {
  piece: string;
  poses: Camera[];
  problem: string | null;
}

export function isCloseCall(pose: Camera | undefined): boolean {
  return pose?.lead != null && pose.lead < CLOSE_CALL;
}

/** Poses that the machine proposes. They last through a reload, and so does a search under way. */
export class PoseFinder {
  readonly job = signal<Job | null>(null);
  /** The current piece's proposals, drawn and scored. */
  readonly fits = signal<(Fit | null)[]>([]);
  private isWatched = false;
  private readonly offers: Signal<Record<string, Offer>>;
  private readonly asked: Signal<{ job: string; bases: Record<string, Basis> } | null>;

  constructor(private readonly manual: Manual) {
    this.offers = stored(`pose-offers.${context.manual.document}`, {});
    this.asked = stored(`pose-job.${context.manual.document}`, null);
    const id = this.asked.value?.job;
    if (id) void this.follow(() => api("GET", `jobs/${id}/`));
  }

  /** The pieces that have proposals, in their order. */
  get waiting(): Piece[] {
    return this.pieces.filter((piece) => this.offerFor(piece));
  }

  get offer(): Offer | undefined {
    return this.offerFor(this.manual.piece);
  }

  get fit(): Fit | undefined {
    return (this.offer && this.fits.value[this.offer.chosen]) ?? undefined;
  }

  offerFor(piece: Piece | undefined): Offer | undefined {
    const offer = piece && this.offers.value[piece.id];
    return offer && this.isStill(piece, offer.basis) ? offer : undefined;
  }

  /** Why the proposals are out of date, if they are. Those that a saved pose has settled need no reason. */
  whyOutdated(piece: Piece): string | undefined {
    const then = this.offers.value[piece.id]?.basis;
    const now = then && this.basisOf(piece);
    if (!now || then.pose !== now.pose) return undefined;
    if (then.shape !== now.shape) return "its parts have changed";
    return then.mask === now.mask ? undefined : "its mask has changed";
  }

  /** Makes an edit that follows from the piece's proposals, and so leaves them on offer. */
  preservingOffer(piece: Piece, edit: () => void): void {
    const offer = this.offerFor(piece);
    batch(() => {
      edit();
      if (offer)
        this.offers.value = { ...this.offers.value, [piece.id]: { ...offer, basis: this.basisOf(piece) } };
    });
  }

  /** Keeps `fits` up to date. Returns a function that stops it. */
  watch(): () => void {
    const { manual } = this;
    this.isWatched = true;
    const stop = keepAsking(
      () => this.offer && manual.piece && { piece: manual.piece.id, poses: this.offer.poses },
      ({ piece, poses }) =>
        Promise.all(poses.map(async (camera) => (await manual.ask("pose", { piece, camera })).pose)),
      (fits) => (this.fits.value = fits ?? []),
    );
    return () => {
      this.isWatched = false;
      stop();
    };
  }

  /** The pieces that have a mask and no pose yet. */
  unposed(pieces = this.pieces): Piece[] {
    return pieces.filter(({ id }) => this.manual.row("mask", id) && !this.manual.row("pose", id));
  }

  find(pieces: Piece[]): Promise<void> {
    const bases = Object.fromEntries(pieces.map((piece) => [piece.id, this.basisOf(piece)]));
    return this.follow(async () => {
      const job = await this.manual.ask("poses", { pieces: Object.keys(bases) });
      this.asked.value = { job: job.id, bases };
      return job;
    });
  }

  /** Stops the search under way. It then ends as a failed job, whose message says so. */
  cancel(): Promise<unknown> {
    return api("POST", `jobs/${this.job.value?.id}/cancel/`).catch(toastError);
  }

  /** Proposes the camera snapped onto the drawing. With `isNew`, the camera itself is proposed as well. */
  async refine(piece: Piece, camera: Camera, isNew = false): Promise<void> {
    const basis = this.basisOf(piece);
    if (isNew) this.propose(piece, [camera]);
    try {
      const asking = this.manual.ask("refine", { piece: piece.id, camera: cameraOf(camera) });
      const snapped = { ...(await this.manual.whileBusy(asking)), lead: camera.lead };
      const isSuperseded = isNew && this.offerFor(piece)?.poses[0].extrinsic !== camera.extrinsic;
      if (!isSuperseded) this.propose(piece, isNew ? [snapped, camera] : [snapped], basis);
    } catch (error) {
      toastError(error);
    }
  }

  propose(piece: Piece, poses: Camera[], basis = this.basisOf(piece)): void {
    this.offers.value = {
      ...this.offers.value,
      [piece.id]: { poses: poses.map((pose) => cameraOf({ ...pose, rms: null })), chosen: 0, basis },
    };
  }

  choose(position: number): void {
    const [{ piece }, { offer }] = [this.manual, this];
    if (piece && offer)
      this.offers.value = {
        ...this.offers.value,
        [piece.id]: { ...offer, chosen: position % offer.poses.length },
      };
  }

  /** Accepts proposals, and goes on to the next piece that has proposals. */
  accept(pieces: Piece[]): void {
    const ops = pieces.flatMap((piece) => {
      const offer = this.offerFor(piece);
      return offer ? [set("pose", piece.id, offer.poses[offer.chosen])] : [];
    });
    batch(() => {
      this.manual.edit(ops, "machine"); // the offers lapse with this, and an undo brings them back
      const next = this.waiting.find((piece) => !pieces.includes(piece));
      if (next) this.manual.selectPiece(next);
    });
  }

  /** Discards the proposals for the current piece, if they are on show. */
  dismiss(): void {
    if (!this.isWatched) return;
    const kept = Object.entries(this.offers.value).filter(([id]) => id !== this.manual.piece?.id);
    this.offers.value = Object.fromEntries(kept);
  }

  private get pieces(): Piece[] {
    return this.manual.steps.flatMap((step) => step.pieces);
  }

  private basisOf(piece: Piece): Basis {
    const pose = String(this.manual.row("pose", piece.id)?.extrinsic ?? "");
    return { shape: shapeOf(piece.members), mask: this.manual.maskKey(piece), pose };
  }

  private isStill(piece: Piece, basis: Basis): boolean {
    return JSON.stringify(basis) === JSON.stringify(this.basisOf(piece));
  }

  private async follow(start: () => Promise<Job>): Promise<void> {
    const work = async () => {
      const job = await finished(await start(), (running) => (this.job.value = running));
      for (const { piece: id, poses, problem } of (job.result as { pieces: Found[] }).pieces) {
        const piece = this.pieces.find((each) => each.id === id);
        if (piece && problem) toast(`${piece.label}: ${problem}`);
        else if (piece) this.propose(piece, poses, this.asked.value?.bases[id]);
      }
      if (!this.offer && this.waiting.length && this.isWatched) this.manual.selectPiece(this.waiting[0]);
    };
    await this.manual.whileBusy(work()).catch(toastError);
    this.job.value = this.asked.value = null;
  }
}
