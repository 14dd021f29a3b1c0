// A shaft of light that faces the eye, or the rings that lie round its foot.

uniform vec3 foot;
uniform vec3 right;
uniform vec2 size;
uniform vec3 tint;
uniform float isRing;

VARYING vec2 at;

#ifdef VERTEX
in vec2 corner;

void main() {
    at = vec2(corner.x * 2.0 - 1.0, mix(corner.y, corner.y * 2.0 - 1.0, isRing));
    vec3 shaft = right * at.x * size.x + vec3(0.0, 0.0, at.y * size.y);
    gl_Position = clipFromOffset * vec4(foot + mix(shaft, vec3(at * size, 0.0), isRing), 1.0);
}
#else
void main() {
    float aside = 1.0 - min(abs(at.x), 1.0);
    float core = smoothstep(0.86, 0.96, aside);
    float fade = 1.0 - clamp(at.y, 0.0, 1.0);
    float halo = aside * aside * aside * 0.5;
    vec4 shaft = vec4(tint * max(core, halo) + core * fade * fade * 0.18, max(core, halo * 0.7)) * fade;

    float radius = length(at);
    vec2 lines = clamp(1.2 - abs(radius - vec2(0.45, 0.85)) / fwidth(radius), 0.0, 1.0);
    vec4 rings = vec4(tint, daylight) * (lines.x * 0.9 + lines.y * 0.45 + pow(max(1.0 - radius, 0.0), 3.0) * 0.6);

    fragment = mix(shaft, rings, isRing) * (1.0 - haze(foot));
}
#endif
