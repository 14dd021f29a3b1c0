mod geography;
mod text;
mod tiles;
