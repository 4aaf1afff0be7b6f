//! No files under `src` import each other in a circle. Cargo already forbids that between crates.
//!
//! A file depends on the file that defines a name, however many re-exports lie between. Test
//! modules do not count.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use regex::Regex;
use syn::visit::{self, Visit};
use syn::{Item, UseTree, Visibility};

/// A path such as `super::job::Job`, or a module's path from the root of its crate.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    defined: BTreeSet<String>,
    imports: BTreeMap<String, Names>,
    globs: Vec<Names>,
    /// Every path in its code and in its private `use` lines.
    mentions: BTreeSet<Names>,
}

impl Module {
    fn import(&mut self, tree: &UseTree, mut path: Names, is_private: bool) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(&step.tree, path, is_private);
            }
            UseTree::Group(group) => {
                return (group.items.iter())
                    .for_each(|tree| self.import(tree, path.clone(), is_private));
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        self.mentions.extend(is_private.then(|| path.clone()));
        self.imports
            .insert(alias.unwrap_or(path[path.len() - 1].clone()), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(
            &item.tree,
            Vec::new(),
            matches!(item.vis, Visibility::Inherited),
        );
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.insert(
            path.segments
                .iter()
                .map(|step| step.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    /// A macro's body is only tokens.
    fn visit_macro(&mut self, call: &syn::Macro) {
        static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+( ?:: ?\w+)+").unwrap());
        static DEFINITION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"pub (?:enum|struct) (\w+)").unwrap());
        let body = call.tokens.to_string();
        for path in PATH.find_iter(&body) {
            self.mentions.insert(
                path.as_str()
                    .split("::")
                    .map(|name| name.trim().into())
                    .collect(),
            );
        }
        self.defined
            .extend(DEFINITION.captures_iter(&body).map(|found| found[1].into()));
        self.visit_path(&call.path);
    }
}

fn name_of(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}

fn is_for_tests(attribute: &syn::Attribute) -> bool {
    let list = attribute.meta.require_list();
    list.is_ok_and(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

enum Target {
    Module(Names),
    /// The module that defines it.
    Item(Names),
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn read(root: &Path) -> Self {
        let mut read = Self::default();
        read.add_file(Vec::new(), root, root.parent().unwrap());
        read
    }

    fn add_file(&mut self, path: Names, file: &Path, folder: &Path) {
        let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        self.add(path, file, folder, &syn::parse_file(&text).unwrap().items);
    }

    /// `folder` holds the files of the module's children.
    fn add(&mut self, path: Names, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module {
            file: file.into(),
            ..Module::default()
        };
        for item in items {
            let Item::Mod(child) = item else {
                module
                    .defined
                    .extend(name_of(item).map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            let name = child.ident.to_string();
            let folder = folder.join(&name);
            let path = [&path[..], &[name]].concat();
            match &child.content {
                _ if child.attrs.iter().any(is_for_tests) => {}
                Some((_, items)) => self.add(path, file, &folder, items),
                None if folder.join("mod.rs").exists() => {
                    self.add_file(path, &folder.join("mod.rs"), &folder)
                }
                None => self.add_file(path, &folder.with_extension("rs"), &folder),
            }
        }
        self.0.insert(path, module);
    }

    /// `None` for what is not of this crate. `open` holds the look-ups that are under way.
    fn resolve(
        &self,
        from: &Names,
        path: &[String],
        open: &mut Vec<(Names, String)>,
    ) -> Option<Target> {
        let mut module = from.clone();
        for (place, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ => match self.look_up(&module, name, place + 1 == path.len(), open)? {
                    Target::Module(inner) => module = inner,
                    item => return Some(item),
                },
            }
        }
        Some(Target::Module(module))
    }

    /// A function may have the name of a module, and is meant only at the end of a path.
    fn look_up(
        &self,
        path: &Names,
        name: &str,
        is_last: bool,
        open: &mut Vec<(Names, String)>,
    ) -> Option<Target> {
        let (module, child) = (&self.0[path], [&path[..], &[name.into()]].concat());
        let child = self.0.contains_key(&child).then_some(Target::Module(child));
        let question = (path.clone(), name.to_owned());
        if (child.is_some() && !is_last) || open.contains(&question) {
            return child;
        } else if module.defined.contains(name) {
            return Some(Target::Item(path.clone()));
        }
        open.push(question);
        let found = match module.imports.get(name) {
            Some(import) => self.resolve(path, import, open),
            None => module
                .globs
                .iter()
                .find_map(|glob| match self.resolve(path, glob, open)? {
                    Target::Module(source) => self.look_up(&source, name, is_last, open),
                    Target::Item(_) => None,
                }),
        };
        open.pop();
        found.or(child)
    }

    /// For each knot of files, the imports between them.
    fn circles(&self) -> Vec<Vec<String>> {
        let mut graph = DiGraphMap::<&Path, &Names>::new();
        for (path, module) in &self.0 {
            for mention in &module.mentions {
                if let Some(Target::Item(owner)) = self.resolve(path, mention, &mut Vec::new())
                    && self.0[&owner].file != module.file
                {
                    graph.add_edge(&module.file, &self.0[&owner].file, mention);
                }
            }
        }
        let describe = |knot: Vec<&Path>| {
            let inside = graph
                .all_edges()
                .filter(|(from, to, _)| knot.contains(from) && knot.contains(to));
            let lines = inside.map(|(from, to, name)| {
                format!(
                    "{} uses {} of {}",
                    from.display(),
                    name.join("::"),
                    to.display()
                )
            });
            lines.collect()
        };
        tarjan_scc(&graph)
            .into_iter()
            .filter(|knot| knot.len() > 1)
            .map(describe)
            .collect()
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let folders = fs::read_dir("src")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let roots = folders.flat_map(|folder| ["lib.rs", "main.rs"].map(|name| folder.join(name)));
    let roots: Vec<_> = roots.filter(|root| root.exists()).collect();
    assert!(roots.contains(&"src/command/main.rs".into()), "{roots:?}");
    let circles: Vec<_> = roots
        .iter()
        .flat_map(|root| Crate::read(root).circles())
        .collect();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_re_exports_and_macros_but_re_exports_alone_are_none() {
    for (body, circles) in [
        ("", 0),
        ("crate::first();", 1),
        ("println!(\"{:?}\", super::first());", 1),
    ] {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            (
                "lib.rs",
                "mod a; mod b; pub use a::*; pub use b::second as other;",
            ),
            ("a.rs", "use crate::other; pub fn first() { other() }"),
            ("b.rs", &format!("pub fn second() {{ {body} }}")),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let found = Crate::read(&folder.path().join("lib.rs")).circles();
        assert_eq!(found.len(), circles, "{body}");
    }
}
