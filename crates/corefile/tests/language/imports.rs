use std::fs;

use doorstep_corefile::{Source, System, parse};

use crate::{outline, world};

#[test]
fn snippets_are_imported_at_every_level() {
    let text = "(keys) {\na,\n}\n(option) { y 1 }\n(line) {\nx {\nimport option\nz\n}\n}\n(none) {\n}\n\
                (block) {\nc {\nimport line\n}\n}\n\
                import keys\nb {\nimport line\nimport none\nw\n}\nimport block\n";
    assert_eq!(world().outline(text), "a|b(x(y|1; z); w) c(x(y|1; z))");
}

#[test]
fn paths_start_at_the_file_that_holds_the_import() {
    let world = world()
        .file("conf/main", "\u{feff}(s) {\r\nimport ./line\r\n}\r\nimport ../top")
        .file("conf/line", "x 1")
        .file("top", "a {\nimport /etc/absolute\n}")
        .file("/etc/absolute", "y")
        .set("NAME", "main");
    let text = "import conf/{$NAME}\nb {\nimport s\nz\n}";
    assert_eq!(world.outline(text), "a(y) b(x|1; z)");
    assert_eq!(world.parse(text).blocks[1].directives[0].name.span.to_string(), "conf/line:1");
}

#[test]
fn a_snippet_hides_a_file_of_its_name() {
    assert_eq!(world().file("s", "file").outline("(s) {\nsnippet\n}\n.\nimport s"), ".(snippet)");
}

#[test]
fn matches_are_read_in_order_and_may_import_each_other() {
    let world =
        world().file("d/1.conf", "x\nimport 3.conf").file("d/2.conf", "").file("d/3.conf", "y").file("d/4", "z");
    assert_eq!(world.outline(". {\nimport d/*.conf\nw\n}"), ".(x; y; y; w)");
}

#[test]
fn faults_of_an_import() {
    for (line, fault) in [
        ("import none/*.conf", "Warning Corefile:3:8: no file matches"),
        ("import", "Error Corefile:3:1: `import` needs"),
        ("import common b", "Error Corefile:3:15: `import` takes one argument"),
        ("import \"\"", "Error Corefile:3:8: expected the name of a snippet or file"),
        ("import */*", "Error Corefile:3:8: the pattern `*/*` has too many wildcards"),
        ("import [ab]", "Error Corefile:3:8: the pattern `[ab]` has too many wildcards"),
        ("import comon", "Error Corefile:3:8: there is no snippet `comon` and no file comon (did you mean `common`?)"),
    ] {
        world().assert_fault(&format!("(common) {{ x }}\n. {{\n{line}\n}}"), fault);
    }
}

#[test]
fn cycles_are_refused() {
    let world = world().file("a", "import d/b").file("d/b", "import ../a").file("e/all", "import *");
    world.assert_fault("import a", "Error d/b:1:8: import cycle");
    world.assert_fault("import e/all", "Error e/all:1:8: import cycle");
    world.assert_fault("(s) {\nimport t\n}\n(t) {\nimport s\n}\n.\nimport s", "Error Corefile:5:8: import cycle");
}

#[test]
fn real_files_in_a_folder_whose_name_looks_like_a_pattern() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path().join("dns[1]*");
    fs::create_dir_all(folder.join("d")).unwrap();
    fs::write(folder.join("d/b.conf"), b"# caf\xe9\ny").unwrap();
    fs::write(folder.join("d/.a.conf"), "x").unwrap();
    fs::write(folder.join("Corefile"), ".\nimport d/*.conf").unwrap();
    let parsed = parse(&Source::read(&folder.join("Corefile"), &System).unwrap(), &System);
    assert_eq!((outline(&parsed).as_str(), parsed.diagnostics), (".(x; y)", vec![]));

    let parsed = parse(&Source::new(folder.join("other").to_str().unwrap(), "import d"), &System);
    assert!(parsed.diagnostics[0].message.contains("Is a directory"));
}
