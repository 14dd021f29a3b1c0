fn main() {
    // The compiler tracks the embedded files, but not the arrival of a new one.
    println!("cargo::rerun-if-changed=../../migrations");
}
