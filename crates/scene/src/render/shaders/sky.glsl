// The sky behind everything, with a glow along the horizon.

uniform vec3 skyColour;
// The sine of the view's elevation at the centre of the screen, and its change up to the top.
uniform vec2 rise;

VARYING float elevation;

#ifdef VERTEX
in vec2 corner;

void main() {
    vec2 clip = corner * 2.0 - 1.0;
    elevation = rise.x + rise.y * clip.y;
    gl_Position = vec4(clip, 1.0, 1.0);
}
#else
void main() {
    // Haze holds as far down as the edge of sight, so that the ground fades into it with no seam.
    float glow = elevation > -0.06 ? exp2(-14.0 * (elevation + 0.06)) : smoothstep(-0.85, -0.16, elevation);
    // So dark a gradient shows bands unless it is dithered.
    float dither = (fract(dot(gl_FragCoord.xy, vec2(0.7549, 0.5698))) - 0.5) / 255.0;
    fragment = vec4(mix(skyColour, hazeColour, glow) + dither, 1.0);
}
#endif
