/** The programs that draw bodies and the ground. Positions reach them from the point that is looked at. */

export const SKY = [0.85, 0.89, 0.94];
export const SHADOW_PIXELS = 1024;
/** The side of the ground's pattern, in grid spacings. The grid's wide lines repeat within it too. */
export const PATTERN_SPAN = 40;

export const PRELUDE = `#version 300 es
  precision highp float; precision highp sampler2DShadow;
  uniform mat4 camera, sunCamera; uniform vec3 sun, eye; uniform float haze, reach;`;

// The sun is warm and the sky cool, so that faces in the shade keep their form.
const LIGHTING = `
  uniform sampler2DShadow shadows; in vec3 place; out vec4 pixel;
  float sunlight(vec3 point) {
    vec3 seen = (sunCamera * vec4(point, 1)).xyz * 0.5 + 0.5;
    if (any(greaterThan(abs(seen.xy - 0.5), vec2(0.499)))) return 1.0;
    float light = 0.0;
    for (int i = 0; i < 4; i++) {
      vec2 tap = seen.xy + (vec2(i & 1, i >> 1) - 0.5) * ${1.2 / SHADOW_PIXELS};
      light += 0.25 * textureLod(shadows, vec3(tap, min(seen.z, 0.999)), 0.0);
    }
    return light;
  }
  vec4 lit(vec3 colour, vec3 normal, float light, float gloss) {
    vec3 shade = vec3(0.94, 0.99, 1.08) * (0.5 + 0.08 * normal.z + 0.27 * max(dot(normal, eye), 0.0));
    colour *= shade + vec3(0.48, 0.44, 0.36) * light * max(dot(normal, sun), 0.0);
    colour += gloss * light;
    return vec4(mix(colour, vec3(${SKY}), smoothstep(0.15 * haze, haze, length(place))), 1);
  }`;

export const BODY_CORNERS = `
  layout(location = 0) in vec3 corner; layout(location = 1) in vec4 paint; layout(location = 2) in float body;
  uniform sampler2D poses; out vec3 place; flat out vec3 colour;
  void main() {
    vec4 turn = texelFetch(poses, ivec2(1, body), 0), load = texelFetch(poses, ivec2(2, body), 0);
    place = texelFetch(poses, ivec2(0, body), 0).xyz + corner
      + 2.0 * cross(turn.xyz, cross(turn.xyz, corner) + turn.w * corner);
    colour = mix(paint.rgb, load.rgb, paint.a / 255.0 * load.a) / 255.0;
    gl_Position = camera * vec4(place, 1);
  }`;

export const BODY_PIXELS = `${LIGHTING}
  flat in vec3 colour;
  void main() {
    vec3 normal = normalize(cross(dFdx(place), dFdy(place)));
    float gloss = 0.1 * pow(max(dot(normal, normalize(sun + normalize(3.0 * reach * eye - place))), 0.0), 10.0);
    pixel = lit(colour, normal, sunlight(place + 0.008 * reach * normal), gloss);
  }`;

// A rut holds its depth, the time at which it is pressed, and the time at which its slope is seen. Its fourth
// number is 1 on firm ground.
export const GROUND_CORNERS = `
  layout(location = 0) in vec3 corner; layout(location = 1) in vec4 slopes; layout(location = 2) in vec4 rut;
  uniform float time; uniform vec3 origin; out vec3 place; out vec2 slope; out float depth, firm;
  void main() {
    firm = rut.w;
    depth = rut.x * smoothstep(rut.y - 0.06, rut.y, time);
    slope = slopes.xy - slopes.zw * smoothstep(rut.z - 0.06, rut.z, time);
    place = origin + corner - vec3(0, 0, depth);
    gl_Position = camera * vec4(place, 1);
  }`;

// The pattern is only a colour, by which motion is seen. It never suggests a shape that the ground does not have.
export const GROUND_PIXELS = `${LIGHTING}
  uniform vec3 earth, firmEarth, phase; uniform float grid, rutDepth; uniform sampler2D pattern;
  in vec2 slope; in float depth, firm;
  float lines(vec2 cells) {
    vec2 width = fwidth(cells) + 1e-6, gap = abs(fract(cells - 0.5) - 0.5) / width;
    return (1.0 - min(min(gap.x, gap.y), 1.0)) * (1.0 - smoothstep(0.02, 0.15, max(width.x, width.y)));
  }
  void main() {
    vec2 cells = (place.xy + phase.xy) / grid;
    float mottle = texture(pattern, cells * ${10 / PATTERN_SPAN}).r;
    vec3 colour = mix(earth, firmEarth, firm) / 255.0;
    colour *= 0.9 + 0.16 * mottle - 0.07 * lines(cells) - 0.1 * lines(0.1 * cells);
    colour *= mix(vec3(1), vec3(0.72, 0.64, 0.56), min(sqrt(max(depth, 0.0) / rutDepth), 1.15));
    // Slopes are lit as if they were steeper, or gentle ground would look flat.
    vec3 normal = normalize(vec3(-1.6 * slope, 1));
    pixel = lit(colour, normal, sunlight(place), 0.0);
  }`;
