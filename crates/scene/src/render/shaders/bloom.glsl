// Copies the finished picture to the screen, adding a glow round what is bright.

uniform sampler2D picture;
uniform vec2 pixel;
uniform float strength;

VARYING vec2 at;

#ifdef VERTEX
in vec2 corner;

void main() {
    at = corner;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}
#else
// Two taps half a texel apart hide the grid of a mipmap.
vec3 blurred(float level, vec2 diagonal) {
    vec2 reach = diagonal * pixel * exp2(level - 1.0);
    return (textureLod(picture, at + reach, level).rgb + textureLod(picture, at - reach, level).rgb) * 0.5;
}

void main() {
    vec3 glow = (blurred(2.0, vec2(1.0, 1.0)) + blurred(4.0, vec2(1.0, -1.0))) * 0.5;
    vec3 colour = textureLod(picture, at, 0.0).rgb;
    fragment = vec4(colour + (1.0 - colour) * glow * glow.g * strength, 1.0);
}
#endif
