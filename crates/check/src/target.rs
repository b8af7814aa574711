//! The image that will run a Corefile.

use std::fmt;
use std::str::FromStr;

use doorstep_kubespray::Program;

const PROGRAMS: [(&str, Program); 3] =
    [("node-cache", Program::NodeCache), ("coredns", Program::CoreDns), ("doorstep", Program::Doorstep)];

/// Words in the names of images and ConfigMaps. The first that is found decides.
const HINTS: [(&str, Program); 8] = [
    ("doorstep", Program::Doorstep),
    ("node-cache", Program::NodeCache),
    ("nodelocal", Program::NodeCache),
    ("node-local", Program::NodeCache),
    ("localdns", Program::NodeCache),
    ("coredns", Program::CoreDns),
    ("kube-dns", Program::CoreDns),
    ("dns-default", Program::CoreDns),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads the front of a tag such as `v1.11.4-eksbuild.2`. `1.11` is 1.11.0.
    pub fn of_tag(tag: &str) -> Option<Version> {
        let digits = tag.trim_start_matches('v').split(['-', '+', '_']).next()?;
        match digits.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()?[..] {
            [major, minor] => Some(Version(major, minor, 0)),
            [major, minor, patch, ..] => Some(Version(major, minor, patch)),
            _ => None,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub program: Program,
    /// `None` for the newest that is known.
    pub version: Option<Version>,
}

impl Target {
    pub fn newest(program: Program) -> Target {
        Target { program, version: None }
    }

    /// What a name such as `node-local-dns` suggests.
    pub(crate) fn of_name(name: &str) -> Option<Target> {
        HINTS.iter().find(|(hint, _)| name.contains(hint)).map(|&(_, program)| Target::newest(program))
    }

    /// What a reference such as `registry.k8s.io/coredns/coredns:v1.12.0@sha256:...` suggests.
    pub(crate) fn of_image(reference: &str) -> Option<Target> {
        let last = reference.split('@').next()?.rsplit('/').next()?;
        let (name, tag) = last.split_once(':').unwrap_or((last, ""));
        // kube-dns is the name of CoreDNS's objects, but as an image it is another server.
        let target = Target::of_name(name).filter(|_| !name.contains("kube-dns"))?;
        Some(Target { version: Version::of_tag(tag), ..target })
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Target, String> {
        if let Some(target) = Target::of_image(text).filter(|_| text.contains('/')) {
            return Ok(target);
        }
        let (name, tag) = text.split_once(':').map_or((text, None), |(name, tag)| (name, Some(tag)));
        let known = PROGRAMS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let &(_, program) = known.ok_or("write `node-cache`, `coredns` or `doorstep`, perhaps with `:VERSION`")?;
        let version = tag.map(|tag| Version::of_tag(tag).ok_or(format!("write the version like `{name}:1.12.1`")));
        Ok(Target { program, version: version.transpose()? })
    }
}

/// As `--target` takes it.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        PROGRAMS.iter().filter(|(_, program)| *program == self.program).try_for_each(|(name, _)| f.write_str(name))?;
        self.version.iter().try_for_each(|version| write!(f, ":{version}"))
    }
}
