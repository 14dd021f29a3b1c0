// One patch of ground: cells coloured by network, their borders, and the streets between lots.

uniform vec3 origin;
// The patch's corner within its region, and its width.
uniform vec3 square;
uniform float cellsAcross;
uniform sampler2D cells;
uniform vec3 streetColour;
uniform float relief;
uniform float opacity;

VARYING vec2 within;
VARYING vec3 offset;

#ifdef VERTEX
in vec2 corner;

void main() {
    // Patches overlap by a hair, which hides the cracks between those of different sizes.
    within = corner * 1.0002 - 0.0001;
    offset = origin + vec3(within * square.z, 0.0);
    // Ground that is fading covers the same pixels from a little nearer, and so lies over the new.
    gl_Position = clipFromOffset * vec4(offset * (opacity < 1.0 ? 0.998 : 1.0), 1.0);
}
#else
// Lanes part lots and /28s. Lit streets part blocks, districts and regions, and widen in that order.
const vec2 LANE_SPACING = vec2(1.0, 4.0);
const vec2 LANE_HALF_WIDTH = vec2(0.085, 0.14);
const vec3 STREET_SPACING = vec3(16.0, 256.0, 4096.0);
const vec3 STREET_HALF_WIDTH = vec3(0.03, 0.055, 0.09);

// How much of a pixel `size` lots wide the lanes cover, along one axis.
vec2 lanes(float at, float size) {
    vec2 away = abs(fract(at / LANE_SPACING + 0.5) - 0.5) * LANE_SPACING;
    return clamp((LANE_HALF_WIDTH - away) / size + 0.5, 0.0, 1.0) * clamp(LANE_SPACING / size * 0.06 - 0.45, 0.0, 1.0);
}

// The light of the streets along one axis: a core at least a pixel wide, and a halo.
vec3 streets(float at, float size) {
    vec3 away = abs(fract(at / STREET_SPACING + 0.5) - 0.5) * STREET_SPACING;
    vec3 core = clamp((max(STREET_HALF_WIDTH, size * 0.4) - away) / size + 0.5, 0.0, 1.0);
    vec3 halo = clamp(1.0 - away / (STREET_HALF_WIDTH * 22.0 + size * 2.0), 0.0, 1.0);
    vec3 apart = STREET_SPACING / size;
    return (core + halo * halo * halo * 0.34) * apart * apart / (apart * apart + 3000.0);
}

void main() {
    vec2 lot = square.xy + within * square.z;
    vec2 pixel = fwidth(lot) * 0.8 + 1e-5;
    // three-d uploads images upside down.
    vec4 cell = texture(cells, vec2(within.x, 1.0 - within.y));
    int flags = int(cell.a * 255.0 + 0.5);

    float cellLots = square.z / cellsAcross;
    vec2 inCell = fract(clamp(within, 0.0, 0.999999) * cellsAcross) * cellLots;
    vec4 toEdges = vec4(inCell.x, cellLots - inCell.x, inCell.y, cellLots - inCell.y) / pixel.xxyy;
    toEdges += vec4(equal(ivec4(flags) & ivec4(1, 2, 4, 8), ivec4(0))) * 1e4;
    float toBorder = min(min(toEdges.x, toEdges.y), min(toEdges.z, toEdges.w));
    float border = clamp(1.6 - toBorder, 0.0, 1.0) * 0.7 + 0.34 / (1.0 + toBorder * 0.2);
    // The glow ends within the cell that carries it.
    border *= clamp(cellLots / max(pixel.x, pixel.y) * 0.2, 0.0, 1.0);
    border *= max(1.0 - toBorder * min(pixel.x, pixel.y) / cellLots * 1.2, 0.0);

    // Close by, the ground darkens so that the buildings carry the light.
    vec3 colour = cell.rgb * mix(mix(0.36, 0.56, relief) + border, 0.97 - border * 0.35, daylight);
    if (flags >= 16) {
        // Hatching whose pitch follows the zoom in steps of four, each fading into the next.
        float level = log2(max(pixel.x + pixel.y, 0.012) * 16.0) * 0.5;
        float across = (lot.x + lot.y) / exp2(2.0 * floor(level));
        vec2 stripes = smoothstep(0.3, 0.42, abs(fract(vec2(across, across * 0.25)) - 0.5));
        float fade = fract(level);
        colour = cell.rgb * (1.0 + mix(mix(0.45, 0.9, relief), -0.1, daylight) * mix(stripes.x, stripes.y, fade)) + vec3(0.02, 0.025, 0.06) * (1.0 - relief);
    } else {
        colour += vec3(0.012, 0.018, 0.045) * (1.0 - relief);
    }

    vec2 lane = max(lanes(lot.x, pixel.x), lanes(lot.y, pixel.y));
    // Each lot is a plate that brightens towards its kerb.
    vec2 fromMiddle = abs(fract(lot) - 0.5);
    float kerb = smoothstep(0.3, 0.43, max(fromMiddle.x, fromMiddle.y)) * clamp(1.0 - max(pixel.x, pixel.y) * 9.0, 0.0, 1.0);
    colour *= (1.0 + mix(0.55, 0.06, daylight) * kerb) * (1.0 - mix(0.82, 0.3, daylight) * max(lane.x, lane.y));
    vec3 lit = max(streets(lot.x, pixel.x), streets(lot.y, pixel.y)) * vec3(0.85, 0.92, 1.0);
    float street = max(lit.x, max(lit.y, lit.z)) * mix(1.0, 0.42, relief);
    colour += (streetColour - colour * daylight) * street;

    fragment = vec4(mix(colour, hazeColour, haze(offset)), 1.0) * opacity;
}
#endif
