/** Reads the server's packed arrays: a header's length in four bytes, the header as JSON, then the arrays. */

const TYPES = {
  float64: Float64Array,
  float32: Float32Array,
  int32: Int32Array,
  uint32: Uint32Array,
  uint16: Uint16Array,
  uint8: Uint8Array,
};

interface Place {
  type: keyof typeof TYPES;
  shape: number[];
  offset: number;
}

export function unpackArrays<T>(buffer: ArrayBuffer): T {
  const length = new DataView(buffer).getUint32(0, true);
  const { arrays, ...header } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  for (const [name, { type, shape, offset }] of Object.entries<Place>(arrays)) {
    const count = shape.reduce((a, b) => a * b, 1);
    header[name] = new TYPES[type](buffer, 4 + length + offset, count);
  }
  return header;
}
