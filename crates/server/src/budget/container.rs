//! The memory limit of the container that the process runs in.

use std::path::{Path, PathBuf};

use super::DEFAULT;

/// The smaller of [`DEFAULT`] and half of the tightest limit on this process's control group.
pub fn default_for_container() -> usize {
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits =
        limit_files(&groups).filter_map(|path| std::fs::read_to_string(path).ok()?.trim().parse::<usize>().ok());
    limits.fold(DEFAULT, |budget, limit| budget.min(limit / 2))
}

/// A container sees its own group as the root, and a host process sees the whole path. Each ancestor may set a limit.
fn limit_files(groups: &str) -> impl Iterator<Item = PathBuf> {
    let found = groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
        ("", path) => Some(("/sys/fs/cgroup", path, "memory.max")),
        ("memory", path) => Some(("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes")),
        _ => None,
    });
    found.flat_map(|(mount, path, file)| {
        let folders = Path::new(path.trim_start_matches('/')).ancestors();
        folders.map(move |folder| Path::new(mount).join(folder).join(file))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_looked_for_in_each_ancestor_group_of_both_versions() {
        let files = |groups| limit_files(groups).map(|path| path.display().to_string()).collect::<Vec<_>>();
        assert_eq!(files("0::/\n"), ["/sys/fs/cgroup/memory.max"]);
        let nested = ["/sys/fs/cgroup/memory/pod/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
        assert_eq!(files("5:cpu,cpuacct:/pod\n4:memory:/pod\n"), nested);
    }
}
