// A link between two places: a ribbon a few pixels wide that leaps from one to the other.

uniform vec3 from;
uniform vec3 to;
uniform vec3 tint;

VARYING float aside;

const float HALF_WIDTH_PX = 3.0;

#ifdef VERTEX
// How far along, and which edge.
in vec2 corner;

void main() {
    // The points crowd at both ends, where the eye may be a few lots from an arc of thousands.
    float early = corner.x * corner.x * corner.x * corner.x;
    float late = (1.0 - corner.x) * (1.0 - corner.x) * (1.0 - corner.x) * (1.0 - corner.x);
    float along = early / (early + late);
    vec3 rise = vec3(0.0, 0.0, distance(from, to) * 0.7);
    vec3 offset = mix(from, to, along) + rise * along * (1.0 - along);
    vec3 across = normalize(cross(to - from + rise * (1.0 - 2.0 * along), offset));
    aside = corner.y * 2.0 - 1.0;
    gl_Position = clipFromOffset * vec4(offset + across * aside * length(offset) * HALF_WIDTH_PX / focalPx, 1.0);
}
#else
void main() {
    fragment = vec4(tint, 1.0) * (1.0 - smoothstep(0.15, 0.7, abs(aside))) * 0.9;
}
#endif
