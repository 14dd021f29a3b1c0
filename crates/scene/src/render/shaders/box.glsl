// Boxes: the base map's relief, or with BUILDING defined, buildings and the towers that stand for them.

uniform vec3 origin;
// The share of its height that the relief keeps, and the share that has risen so far.
uniform vec2 stretch;
// The selection's north-west and south-east corners, from the patch's.
uniform vec4 selected;
uniform float opacity;

// From -1 to 1 across the box, with 1 at the walls that face the eye; and from 0 to 1 up it.
VARYING vec3 local;
flat VARYING vec4 colourAndHaze;
// The light on the walls that face along x and y.
flat VARYING vec2 wallLight;
#ifdef BUILDING
// Half width, height, a seed for the windows, and whether it has any.
flat VARYING vec4 body;
flat VARYING vec2 facing;
#else
// Half the roof's width on the screen.
flat VARYING float halfPx;
#endif

#ifdef VERTEX
// The centre from the patch's corner, half the width, and the height.
in vec4 shape;
// The colour, and the number of a `Shape`.
in uvec4 paint;

void main() {
    vec3 corner = vec3(ivec3(gl_VertexID, gl_VertexID >> 1, gl_VertexID >> 2) & 1);
    vec2 centre = origin.xy + shape.xy;
    vec2 toEye = step(centre, vec2(0.0)) * 2.0 - 1.0;
    local = vec3(corner.xy * 2.0 - 1.0, corner.z);
    vec2 reach = vec2(paint.a == 2u ? 0.31 : shape.z, paint.a == 3u ? 0.31 : shape.z);
    vec3 offset = vec3(centre + local.xy * toEye * reach, origin.z + corner.z * shape.w * stretch.x * stretch.y);
    gl_Position = clipFromOffset * vec4(offset, 1.0);

    vec3 colour = vec3(paint.rgb) / 255.0;
    bool chosen = all(greaterThan(vec4(shape.xy, selected.zw), vec4(selected.xy, shape.xy)));
    // The moon stands in the south-west.
    wallLight = mix(0.62, 0.74, daylight) + toEye * vec2(-0.16, 0.14);
#ifdef BUILDING
    colour *= chosen && selected.z - selected.x < 1.5 ? 1.45 : 1.0;
    body = vec4(shape.zw, dot(shape.xy, vec2(7.31, 3.77)), paint.a);
    facing = toEye;
#else
    colour *= mix(0.5 + 0.5 * daylight, chosen ? 1.15 : 1.0, stretch.x);
    halfPx = shape.z * focalPx / length(vec3(centre, origin.z));
#endif
    colourAndHaze = vec4(colour, haze(vec3(centre, origin.z)));
}
#else
#ifdef DISTANT
// What the shading below averages to once windows and rims are under a pixel, at a fraction of its cost.
vec3 shade(vec3 colour, bool roof, bool facesX) {
    float wall = facesX ? wallLight.x : wallLight.y;
    float night = mix(wall * 0.5 + 0.6 * local.z * local.z, 0.2 + wall * (0.1 + 0.26 * local.z), body.w);
    return colour * (roof ? mix(1.2, 0.55 + 0.45 * daylight, body.w) : mix(night, wall + 0.15 * local.z, daylight));
}
#elif defined(BUILDING)
const float STOREY = 0.17;
const float BAYS = 4.0;

float noise(vec2 at) {
    vec3 mixed = fract(at.xyx * 0.1031);
    mixed += dot(mixed, mixed.yzx + 33.33);
    return fract((mixed.x + mixed.y) * mixed.z);
}

vec3 shade(vec3 colour, bool roof, bool facesX) {
    vec3 pixel = fwidth(local) + 1e-5;
    float windows = body.w;
    if (roof) {
        vec2 rims = clamp((abs(local.xy) - 0.84) / pixel.xy + 0.5, 0.0, 1.0);
        return colour * mix(mix(1.2, 0.3 + 0.65 * daylight, windows), 1.15, max(rims.x, rims.y));
    }
    float along = facesX ? local.y * facing.y : local.x * facing.x;
    float alongPixel = facesX ? pixel.y : pixel.x;
    float wall = facesX ? wallLight.x : wallLight.y;
    vec3 plain = colour * mix(wall * 0.5 + 0.6 * local.z * local.z, wall + 0.15 * local.z, daylight);

    vec2 grid = vec2((along * 0.58 + 0.5) * BAYS, (1.0 - local.z) * body.y / STOREY - 0.4);
    vec2 gridPixel = vec2(alongPixel * 0.58 * BAYS, pixel.z * body.y / STOREY);
    vec2 pane = clamp((vec2(0.3, 0.26) - abs(fract(grid) - 0.5)) / gridPixel + 0.5, 0.0, 1.0);
    float lamp = noise(floor(grid) + body.z + (facesX ? 17.0 : 0.0));
    float light = pane.x * pane.y * (lamp > 0.45 ? lamp + 0.1 : 0.07) * step(abs(along), 0.86) * step(0.0, grid.y);
    // Windows too small to draw blend into their average glow.
    light = mix(light, 0.17, smoothstep(0.35, 0.9, max(gridPixel.x, gridPixel.y)));
    float cornice = clamp((0.035 / body.y - 1.0 + local.z) / pixel.z + 0.5, 0.0, 1.0);
    float edge = clamp((abs(along) - 0.95) / alongPixel + 0.5, 0.0, 1.0);
    vec3 glazed = colour * (wall * (0.1 + 0.26 * local.z) + max(cornice, edge * 0.3 * local.z));
    vec3 lit = glazed + mix(colour, vec3(1.0), 0.25) * light;
    return mix(plain, mix(lit, plain * (1.1 - light * 0.6), daylight), windows);
}
#else
vec3 shade(vec3 colour, bool roof, bool facesX) {
    float wall = (facesX ? wallLight.x : wallLight.y) * mix(0.25 + 0.85 * clamp(local.z, 0.0, 1.0), 0.85 + 0.25 * local.z, daylight);
    // A roof large enough to show it is dark, with a lit rim.
    float inwardPx = (1.0 - max(abs(local.x), abs(local.y))) * halfPx;
    float rimmed = 0.66 + 0.75 / (1.0 + inwardPx * inwardPx * 0.3);
    float top = mix(1.1, rimmed, clamp(halfPx * 0.2 - 0.6, 0.0, 1.0));
    return colour * (roof ? mix(top, 1.04, daylight) : wall);
}
#endif

void main() {
    vec3 colour = shade(colourAndHaze.rgb, abs(local.z - 1.0) < 1e-4, abs(local.x - 1.0) < 1e-4);
    fragment = vec4(mix(colour, hazeColour, colourAndHaze.a), 1.0) * opacity;
}
#endif
