import { batch, computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { request } from "../../api";
import { context } from "../../context";
import { type Gesture, Input } from "../../viewport/input";
import { unpackArrays } from "../../viewport/packed";
import type { Point } from "../../viewport/selection";
import { keepAsking } from "../latest";
import { type Manual, PAGES, PATH } from "../manual";
import type { Box, Pixel } from "../records";
import { type StrokeData, Strokes } from "./strokes";

/** Draws in the page's pixels. `zoom` is how many of the screen's one of those takes. */
export type Layer = (pen: CanvasRenderingContext2D, zoom: number) => void;

interface Picture {
  page: number;
  image: ImageBitmap;
  left: number;
  top: number;
  scale: number;
}

const REST_MS = 140;
const BASE_PIXELS = 2_200_000;
const [MIN_ZOOM, MAX_ZOOM] = [0.1, 40];
const LOUPE = { radius: 64, power: 4, offset: 92 };

export function fetchPage(page: number, what: string, query = ""): Promise<Response> {
  return request("GET", `${PATH}pages/${page}/${what}/?v=${context.manual.document}${query}`);
}

/** One page of the manual. The server draws it, and draws what is in view again whenever the view rests. */
export class PageView {
  /** It takes the pointer and shows its previews. The page and its layers lie under it, on `paper`. */
  readonly canvas = document.createElement("canvas");
  readonly paper = document.createElement("canvas");
  readonly page = signal(0);
  /** Where the page's corner is on the screen. */
  readonly view = signal({ x: 0, y: 0, zoom: 1 });
  readonly strokes: ReadonlySignal<Strokes | undefined>;
  readonly layers = signal<Layer[]>([]);
  readonly preview = signal<Layer | null>(null);
  readonly loupe = signal<Pixel | null>(null);
  readonly input: Input;
  readonly isMoving = false;
  onRest = () => {};
  private readonly size = signal({ width: 0, height: 0 });
  private readonly base = signal<Picture | null>(null);
  private readonly detail = signal<Picture | null>(null);
  private readonly data = signal<(StrokeData & { page: number }) | null>(null);
  /** What to keep in view as the pane changes size, until someone moves the view. */
  private framed?: Box;

  constructor(manual: Manual, first: number) {
    this.input = new Input(this, {
      pan: (at) => this.pan(at),
      orbit: (at) => this.pan(at),
      zoom: (at, by) => this.zoom(at, by),
      step() {},
    });
    const cuts = computed(() =>
      JSON.stringify(manual.rows("cut").flatMap((cut) => (cut.page === this.page.value ? cut.bit : []))),
    );
    this.strokes = computed(() =>
      this.data.value?.page === this.page.value
        ? new Strokes(this.data.value, JSON.parse(cuts.value))
        : undefined,
    );
    new ResizeObserver(() => {
      this.size.value = { width: this.canvas.clientWidth, height: this.canvas.clientHeight };
      if (this.framed) this.show(this.page.value, this.framed);
    }).observe(this.canvas);
    this.show(first);
    keepAsking(
      () => this.page.value,
      (page) => this.load(page).then(() => true),
      () => {},
    );
  }

  /** Starts to draw. */
  start(): void {
    effect(() => {
      void [this.view.value, this.size.value, this.page.value];
      const timer = setTimeout(() => this.sharpen().catch(() => {}), REST_MS); // the coarser picture stays
      return () => clearTimeout(timer);
    });
    this.drawOn(this.paper, () => {
      const [{ columns, rows }, page] = [PAGES[this.page.value], this.page.value];
      const pictures = [this.base.value, this.detail.value].flatMap((each) =>
        each?.page === page ? each : [],
      );
      const blank: Layer = (pen) => {
        pen.fillStyle = "#fff";
        pen.fillRect(0, 0, columns, rows);
        pen.beginPath();
        pen.rect(0, 0, columns, rows);
        pen.clip();
        for (const { image, left, top, scale } of pictures)
          pen.drawImage(image, left, top, image.width / scale, image.height / scale);
      };
      return [blank, ...this.layers.value];
    });
    this.drawOn(this.canvas, () => {
      const [preview, loupe] = [this.preview.value, this.loupe.value];
      return [...(preview ? [preview] : []), ...(loupe ? [this.magnified(loupe)] : [])];
    });
  }

  get isReady(): boolean {
    return this.base.value?.page === this.page.value && this.data.value?.page === this.page.value;
  }

  show(page: number, box: Box = [0, 0, PAGES[page].columns, PAGES[page].rows]): void {
    const { width, height } = this.size.peek();
    const zoom = Math.max(
      Math.min((width - 32) / (box[2] - box[0]), (height - 48) / (box[3] - box[1]), 6),
      MIN_ZOOM,
    );
    this.framed = box;
    batch(() => {
      this.page.value = page;
      this.view.value = {
        zoom,
        x: (width - (box[0] + box[2]) * zoom) / 2,
        y: (height - (box[1] + box[3]) * zoom) / 2,
      };
    });
  }

  toPage({ x, y }: Point): Pixel {
    const view = this.view.value;
    return [(x - view.x) / view.zoom, (y - view.y) / view.zoom];
  }

  toScreen([x, y]: Pixel): Point {
    const view = this.view.value;
    return { x: view.x + x * view.zoom, y: view.y + y * view.zoom };
  }

  /** A length on the screen, as one on the page. */
  reach(screenPixels: number): number {
    return screenPixels / this.view.value.zoom;
  }

  pan(start: Point): Gesture {
    const from = this.view.value;
    return { move: (to) => this.moveTo({ ...from, x: from.x + to.x - start.x, y: from.y + to.y - start.y }) };
  }

  private zoom(at: Point, amount: number): void {
    const [x, y] = this.toPage(at);
    const zoom = Math.min(Math.max(this.view.value.zoom * Math.exp(-amount), MIN_ZOOM), MAX_ZOOM);
    this.moveTo({ zoom, x: at.x - x * zoom, y: at.y - y * zoom });
    this.onRest();
  }

  private moveTo(view: PageView["view"]["value"]): void {
    this.framed = undefined;
    this.view.value = view;
  }

  private async load(page: number): Promise<void> {
    const scale = Number(Math.sqrt(BASE_PIXELS / (PAGES[page].columns * PAGES[page].rows)).toFixed(2));
    const [picture, buffer] = await Promise.all([
      this.picture(page, Math.min(scale, 4096 / Math.max(PAGES[page].columns, PAGES[page].rows)), 0, 0),
      fetchPage(page, "strokes").then((response) => response.arrayBuffer()),
    ]);
    if (page !== this.page.peek()) return;
    this.base.peek()?.image.close();
    batch(
      () => ([this.base.value, this.data.value] = [picture, { ...unpackArrays<StrokeData>(buffer), page }]),
    );
    this.onRest();
    performance.mark("page ready");
  }

  private async picture(page: number, scale: number, left: number, top: number, size = ""): Promise<Picture> {
    const response = await fetchPage(page, "picture", `&scale=${scale}&left=${left}&top=${top}${size}`);
    return { page, scale, left, top, image: await createImageBitmap(await response.blob()) };
  }

  private async sharpen(): Promise<void> {
    const [page, view, { width, height }] = [this.page.value, this.view.value, this.size.value];
    const scale = view.zoom * Math.min(devicePixelRatio, 2);
    const [left, top] = this.toPage({ x: 0, y: 0 }).map((each) => Math.max(Math.floor(each), 0));
    const [right, bottom] = this.toPage({ x: width, y: height });
    const sides = [Math.min(right, PAGES[page].columns) - left, Math.min(bottom, PAGES[page].rows) - top];
    if (Math.min(...sides) <= 0) return;
    const [columns, rows] = sides.map((side) => Math.min(Math.ceil(side * scale), 4096));
    const picture = await this.picture(page, scale, left, top, `&width=${columns}&height=${rows}`);
    if (view !== this.view.value) return picture.image.close();
    this.detail.value?.image.close();
    this.detail.value = picture;
  }

  private drawOn(canvas: HTMLCanvasElement, layers: () => Layer[]): void {
    const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    effect(() => {
      const [all, { x, y, zoom }, { width, height }] = [layers(), this.view.value, this.size.value];
      const frame = requestAnimationFrame(() => {
        const ratio = Math.min(devicePixelRatio, 2);
        const [columns, rows] = [Math.round(width * ratio), Math.round(height * ratio)];
        if (canvas.width !== columns || canvas.height !== rows)
          [canvas.width, canvas.height] = [columns, rows];
        pen.reset();
        // Chromium may drop a frame that only clears, and keep the old picture. This dot is too faint to see.
        pen.fillStyle = "#00000001";
        pen.fillRect(0, 0, 1, 1);
        for (const layer of all) {
          pen.save();
          pen.setTransform(zoom * ratio, 0, 0, zoom * ratio, x * ratio, y * ratio);
          pen.lineCap = pen.lineJoin = "round";
          layer(pen, zoom);
          pen.restore();
        }
      });
      return () => cancelAnimationFrame(frame);
    });
  }

  private magnified([x, y]: Pixel): Layer {
    const at = this.toScreen([x, y]);
    const pictures = [this.base.value, this.detail.value].flatMap((each) =>
      each?.page === this.page.value ? each : [],
    );
    const best = pictures.toSorted((a, b) => a.scale - b.scale);
    return (pen, zoom) => {
      const away = LOUPE.offset + LOUPE.radius;
      pen.translate(x, y);
      pen.scale(1 / zoom, 1 / zoom);
      pen.translate(at.x < away ? LOUPE.offset : -LOUPE.offset, at.y < away ? LOUPE.offset : -LOUPE.offset);
      const rim = new Path2D();
      rim.arc(0, 0, LOUPE.radius, 0, 2 * Math.PI);
      pen.fillStyle = "#fff";
      pen.fill(rim);
      pen.save();
      pen.clip(rim);
      pen.scale(zoom * LOUPE.power, zoom * LOUPE.power);
      for (const { image, left, top, scale } of best)
        pen.drawImage(image, left - x, top - y, image.width / scale, image.height / scale);
      pen.restore();
      [pen.strokeStyle, pen.lineWidth] = ["#5159e0", 1.5];
      pen.stroke(rim);
      pen.stroke(new Path2D("M-14 0h10M4 0h10M0 -14v10M0 4v10"));
    };
  }
}
