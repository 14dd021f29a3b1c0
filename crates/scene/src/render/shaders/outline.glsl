// One glowing edge on the ground, a few pixels wide at any distance.

uniform vec3 from;
uniform vec3 to;
uniform vec3 tint;

VARYING vec3 offset;
VARYING float aside;

const float HALO_PX = 9.0;

#ifdef VERTEX
in vec2 corner;

void main() {
    vec3 end = mix(from, to, corner.x);
    vec2 along = normalize(to.xy - from.xy);
    // Wide enough for the halo even where the ground is seen at a slant.
    aside = (corner.y * 2.0 - 1.0) * min(length(end), sight) / focalPx * HALO_PX * 3.0;
    offset = end + vec3(-along.y, along.x, 0.0) * aside;
    gl_Position = clipFromOffset * vec4(offset, 1.0);
}
#else
void main() {
    float px = abs(aside) / (fwidth(aside) + 1e-6);
    float halo = max(1.0 - px / HALO_PX, 0.0);
    fragment = vec4(tint, daylight) * (clamp(1.3 - px, 0.0, 1.0) * 0.7 + halo * halo * 0.25) * (1.0 - haze(offset));
}
#endif
