// What every shader starts with. Positions are offsets from the eye, in lots.

#ifdef VERTEX
#define VARYING out
#else
#define VARYING in
out vec4 fragment;
#endif

uniform mat4 clipFromOffset;
uniform float sight;
uniform float focalPx;
uniform vec3 hazeColour;
// 1 by day, when lines cover what is behind them instead of adding light to it.
uniform float daylight;

// How much of a point the haze hides.
float haze(vec3 offset) {
    return smoothstep(0.12, 0.92, length(offset) / sight);
}
