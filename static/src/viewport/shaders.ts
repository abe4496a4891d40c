/** Corners are not shared between faces, so a vertex's number tells its face. Colours stay in sRGB. */

import { ROW_BITS } from "./face-states";
import { Look } from "./palette";

export const Shading = { labels: 0, texture: 1, shaded: 2, wireframe: 3 } as const;
export type ShadingName = keyof typeof Shading;

const PLACE = /* glsl */ `
  uniform highp sampler2D states;
  uniform highp sampler2D palette;
  uniform highp sampler2D motions;
  uniform int motionRows;
  uniform vec4 cut;
  out float aboveCut;
  flat out float isCulled;
  uniform bool cullsUnmoved;

  vec4 state;
  vec4 label;

  vec4 place() {
    int face = gl_VertexID / 3;
    state = texelFetch(states, ivec2(face & ${(1 << ROW_BITS) - 1}, face >> ${ROW_BITS}), 0);
    ivec2 slot = ivec2(state.rg * 255.0 + 0.5);
    label = texelFetch(palette, slot, 0);
    vec4 at = vec4(position, 1.0);
    isCulled = float(cullsUnmoved);
    if (slot.y < motionRows) {
      mat3x4 rows;
      for (int k = 0; k < 3; k++) rows[k] = texelFetch(motions, ivec2(slot.x * 3 + k, slot.y), 0);
      if (rows != mat3x4(0.0)) isCulled = 0.0;
      at.xyz += at * rows;
    }
    aboveCut = dot(cut, at);
    vec4 seen = modelViewMatrix * at;
    gl_Position = label.a == 0.0 ? vec4(2.0, 2.0, 2.0, 1.0) : projectionMatrix * seen;
    return seen;
  }`;

const UNSEEN = "aboveCut > 0.0 || (isCulled > 0.0 && !gl_FrontFacing)";

export const ID_VERTEX = /* glsl */ `${PLACE}
  flat out vec4 code;

  void main() {
    place();
    int id = gl_VertexID / 3 + 1;
    code = vec4(id & 255, (id >> 8) & 255, id >> 16, 0) / 255.0;
  }`;

export const ID_FRAGMENT = /* glsl */ `
  in float aboveCut;
  flat in float isCulled;
  flat in vec4 code;

  void main() {
    if (${UNSEEN}) discard;
    gl_FragColor = code;
  }`;

export const SURFACE_VERTEX = /* glsl */ `${PLACE}
  in vec3 tone;
  out vec3 seenAt;
  out vec3 vertexTone;
  out vec2 textureAt;
  out vec2 corner;
  flat out vec4 faceLabel;
  flat out float marked;
  flat out float hatched;

  void main() {
    seenAt = place().xyz;
    vertexTone = tone;
    textureAt = vec2(uv.x, 1.0 - uv.y);
    corner = vec2(gl_VertexID % 3 == 0, gl_VertexID % 3 == 1);
    faceLabel = label;
    marked = state.b;
    hatched = state.a;
  }`;

export const SURFACE_FRAGMENT = /* glsl */ `
  uniform int shading;
  uniform float opacity;
  uniform float backShade;
  uniform vec4 markColor;
  uniform vec3 baseColor;
  uniform sampler2D map;
  uniform bool hasMap;
  uniform bool hasTones;
  in float aboveCut;
  flat in float isCulled;
  in vec3 seenAt;
  in vec3 vertexTone;
  in vec2 textureAt;
  in vec2 corner;
  flat in vec4 faceLabel;
  flat in float marked;
  flat in float hatched;

  void main() {
    vec3 normal = normalize(cross(dFdx(seenAt), dFdy(seenAt)));
    float light = 0.3 + 0.4 * abs(dot(normal, normalize(seenAt))) + 0.36 * max(dot(normal, vec3(-0.35, 0.75, 0.56)), 0.0);
    bool photographed = (hasMap || hasTones) && shading != ${Shading.shaded};
    vec3 color = shading == ${Shading.shaded} ? vec3(0.84) : hasMap ? texture(map, textureAt).rgb * baseColor : hasTones ? vertexTone : baseColor;
    color *= photographed ? 0.8 + 0.22 * light : light;

    // The tint keeps the surface's light and dark, so that edges stay visible under it.
    float relief = 0.45 + 0.35 * light + 0.3 * dot(color, vec3(0.3, 0.55, 0.15));
    int look = int(faceLabel.a * 255.0 + 0.5);
    if (shading != ${Shading.texture} && look != ${Look.bare}) {
      float strength = look == ${Look.active} ? min(opacity * 1.35, 1.0) : opacity;
      if (look == ${Look.locked} && mod(gl_FragCoord.x + gl_FragCoord.y, 10.0) < 3.0) strength *= 0.45;
      if (look == ${Look.proposed}) strength = all(lessThan(mod(gl_FragCoord.xy, 5.0), vec2(2.0))) ? 1.0 : strength * 0.7;
      color = mix(color, faceLabel.rgb * relief, strength);
    }
    if (hatched > 0.5 && mod(gl_FragCoord.x - gl_FragCoord.y, 8.0) < 4.0) color *= 0.25;
    color = mix(color, markColor.rgb * (0.25 + 0.85 * relief), marked * markColor.a);
    if (shading == ${Shading.wireframe}) {
      vec3 weights = vec3(corner, 1.0 - corner.x - corner.y);
      vec3 pixels = weights / fwidth(weights);
      color *= mix(0.45, 1.0, smoothstep(0.0, 0.9, min(pixels.x, min(pixels.y, pixels.z))));
    }
    if (${UNSEEN}) discard;
    gl_FragColor = vec4(gl_FrontFacing ? color : color * backShade, 1.0);
  }`;
