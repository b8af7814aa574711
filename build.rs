//! Links the functions that a node cache runs side by side.
//!
//! The kernel maps a program in runs of 64 KiB or more. Scattered among the code of all other roles, these functions
//! would keep twice as much of it resident. `bench/hot-functions` makes the list, and a stale one only costs memory.

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=src/hot-functions.txt");
    // Only GNU ld and LLD can insert into their default script, and a user's own choice may be neither.
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let has_own_linker = env::var_os("RUSTC_LINKER").is_some() || flags.contains("link");
    if env::var("PROFILE").as_deref() != Ok("release") || has_own_linker {
        return;
    }
    let sections = |name| format!("    *(.text.{name} .text.unlikely.{name})\n");
    let hot: String = include_str!("src/hot-functions.txt").lines().map(sections).collect();
    let script = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("hot-functions.ld");
    fs::write(&script, format!("SECTIONS {{\n  .text.hot : {{\n{hot}  }}\n}} INSERT BEFORE .text;\n"))
        .expect("a writable OUT_DIR");
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
}
