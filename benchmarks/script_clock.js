// Adds up the time spent in a page's callbacks, and the part of it spent inside WebGL calls.
window.clock = { script: 0, webgl: 0 };

function timed(kind, work, depth = { now: 0 }) {
  return function (...args) {
    const began = performance.now();
    depth.now++;
    try {
      return work.apply(this, args);
    } finally {
      if (--depth.now === 0) clock[kind] += performance.now() - began;
    }
  };
}

const gl = WebGL2RenderingContext.prototype;
for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(gl))) {
  if (typeof value === "function" && name !== "constructor") gl[name] = timed("webgl", value);
}
HTMLCanvasElement.prototype.getContext = timed("webgl", HTMLCanvasElement.prototype.getContext);

const nesting = { now: 0 };
const wrappers = new WeakMap();
function wrapped(callback) {
  if (typeof callback !== "function") return callback;
  if (!wrappers.has(callback)) wrappers.set(callback, timed("script", callback, nesting));
  return wrappers.get(callback);
}
for (const [owner, ...names] of [
  [window, "requestAnimationFrame", "setTimeout", "queueMicrotask"],
  [EventTarget.prototype, "addEventListener", "removeEventListener"],
  [Promise.prototype, "then"],
]) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      return original.apply(this, args.map(wrapped));
    };
  }
}

const mark = performance.mark.bind(performance);
performance.mark = (name) => {
  clock.ready = { at: mark(name).startTime, script: clock.script, webgl: clock.webgl };
};
