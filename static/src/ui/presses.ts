/**
 * One press, one effect. Every button and form is guarded here, so pages need no guard of their own.
 *
 * A handler that waits for something should return its promise: its control then takes no press until that
 * settles. A button that is meant to be pressed in quick succession, such as Undo, has `data-repeats`.
 */

import { options } from "preact";

/** A press that follows another sooner than this is taken for a repeat of it. */
const REPEAT_MS = 600;
const REPEAT_PIXELS = 5;
const GUARDED = ":is(button, a):not([data-repeats])";
const MODIFIERS = ["Control", "Meta", "Shift", "Alt"];
const DELETING_KEYS = ["Delete", "Backspace"];

type Handler = (event: Event) => unknown;

/** The latest key press, click or typing before the event that is being handled. */
let previous: { event: Event; wasOnControl: boolean } | undefined;
/** The control whose action was started last, until something else is pressed or typed. */
let started: { control: Element; name: string | null; event: Event } | undefined;
const repeatedKeys = new WeakSet<KeyboardEvent>();

function followsSoon(event: Event, earlier: Event): boolean {
  return event.timeStamp - earlier.timeStamp < REPEAT_MS;
}

/** Whether a press of the pointer is the second of a double click. */
function isSecondClick(event: MouseEvent, earlier: Event | undefined): boolean {
  if (!(earlier instanceof MouseEvent) || !followsSoon(event, earlier)) return false;
  return Math.hypot(event.clientX - earlier.clientX, event.clientY - earlier.clientY) <= REPEAT_PIXELS;
}

/** Whether a key is being held down, or is Delete or Backspace straight after one of those. */
export function isRepeat(event: KeyboardEvent): boolean {
  return event.repeat || repeatedKeys.has(event);
}

function isOn({ target }: Event, selector: string): boolean {
  return target instanceof Element && target.closest(selector) !== null;
}

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onClick(event: MouseEvent): void {
  if (!event.detail) return; // it came from the keyboard
  // The first click may have put something else under the pointer, so the second is dropped wherever it lands.
  const isSecond = event.detail > 1 && (isOn(event, GUARDED) || Boolean(previous?.wasOnControl));
  previous = { event, wasOnControl: isSecond || isOn(event, GUARDED) };
  if (isSecond) swallow(event);
  else if (!started?.control.contains(event.target as Node)) started = undefined;
}

/** The canvas acts on pointer events, which come before the click and carry no count. */
function onPointerDown(event: PointerEvent): void {
  if (!previous?.wasOnControl || !isOn(event, "canvas") || !isSecondClick(event, previous.event)) return;
  swallow(event);
}

/** A field or a list takes the focus on mousedown, before any click. */
function onMouseDown(event: MouseEvent): void {
  if (event.detail > 1 && previous?.wasOnControl) event.preventDefault();
}

function onKeyDown(event: KeyboardEvent): void {
  if (MODIFIERS.includes(event.key)) return;
  const earlier = previous?.event;
  const earlierKey = earlier instanceof KeyboardEvent && followsSoon(event, earlier) ? earlier.key : "";
  if (DELETING_KEYS.includes(event.key) && DELETING_KEYS.includes(earlierKey)) repeatedKeys.add(event);
  const submits = event.ctrlKey || event.metaKey || isOn(event, `${GUARDED}, form :is(input, select)`);
  const activates = event.key === "Enter" && submits;
  // The first Enter may have moved the focus, so the second is dropped wherever it lands.
  const isSecond = event.key === "Enter" && earlierKey === "Enter" && Boolean(previous?.wasOnControl);
  if (isSecond || (activates && event.repeat)) swallow(event);
  previous = { event, wasOnControl: activates || isSecond };
}

function guarded(handler: Handler): Handler {
  return (event) => {
    const control = event.currentTarget as HTMLElement;
    // A button that has changed from Resolve to Reopen is another control.
    const name = control.matches("form") ? "" : (control.ariaLabel ?? control.textContent);
    const isAgain =
      started?.control === control && started.name === name && followsSoon(event, started.event);
    if (control.ariaBusy || isAgain) return event.preventDefault();
    const outcome = handler(event);
    if (outcome instanceof Promise || control.matches("form")) started = { control, name, event };
    if (!(outcome instanceof Promise)) return;
    control.ariaBusy = "true";
    void outcome.finally(() => (control.ariaBusy = null));
  };
}

export function guardPresses(): void {
  addEventListener("click", onClick, true);
  addEventListener("pointerdown", onPointerDown, true);
  addEventListener("mousedown", onMouseDown, true);
  addEventListener("keydown", onKeyDown, true);
  addEventListener("input", () => (previous = started = undefined), true);
  const earlierHook = options.vnode;
  options.vnode = (vnode) => {
    const props = vnode.props as Record<string, unknown>;
    const name = vnode.type === "form" ? "onSubmit" : vnode.type === "button" ? "onClick" : undefined;
    if (name && props[name] && !props["data-repeats"]) props[name] = guarded(props[name] as Handler);
    earlierHook?.(vnode);
  };
}
