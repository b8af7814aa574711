mod in_memory;
mod program;
