//! `find_package`, and the targets of packages that we do not read.

use super::{Host, PACKAGE_ROOT, modules};
use crate::commands::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, wrong_arguments};
use crate::limits;
use crate::model::TargetKind;
use crate::text::{Value, list, path};

const KEYWORDS: &[&str] = &[
    "EXACT",
    "QUIET",
    "REQUIRED",
    "OPTIONAL",
    "COMPONENTS",
    "OPTIONAL_COMPONENTS",
    "MODULE",
    "CONFIG",
    "NO_MODULE",
    "GLOBAL",
    "NO_POLICY_SCOPE",
    "NAMES",
    "CONFIGS",
    "HINTS",
    "PATHS",
    "PATH_SUFFIXES",
    "NO_DEFAULT_PATH",
    "NO_CMAKE_PATH",
    "NO_CMAKE_FIND_ROOT_PATH",
    "NO_CMAKE_PACKAGE_REGISTRY",
    "NO_SYSTEM_ENVIRONMENT_PATH",
    "BYPASS_PROVIDER",
];

pub fn find_package(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (package, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    // Each argument can become a variable that starts with the package's name.
    limits::spend((package.len() as u64 + limits::COMMAND_WORK) * 16 * arguments.len() as u64);
    this.check_limits()?;
    let options = Sections::new(rest, KEYWORDS);
    let required = options.has("REQUIRED") || this.is_on(&format!("CMAKE_REQUIRE_FIND_PACKAGE_{package}"));
    if !required && this.is_on(&format!("CMAKE_DISABLE_FIND_PACKAGE_{package}")) {
        return Ok(());
    }
    let (version, components) = match options.leading {
        [version, components @ ..] if version.first().is_some_and(u8::is_ascii_digit) => (Some(version), components),
        components => (None, components),
    };
    let needed: Vec<&Value> =
        components.iter().chain(options.all("REQUIRED")).chain(options.all("COMPONENTS")).collect();
    let mut given = vec![
        ("CMAKE_FIND_PACKAGE_NAME".to_owned(), Some(package.clone())),
        (format!("{package}_FIND_REQUIRED"), required.then(|| Value::flag(true))),
        (format!("{package}_FIND_QUIETLY"), options.has("QUIET").then(|| Value::flag(true))),
        (
            format!("{package}_FIND_COMPONENTS"),
            Some(Value::list(needed.iter().copied().chain(options.all("OPTIONAL_COMPONENTS")))),
        ),
    ];
    let (script, is_config) = this.package_script(package, &options)?;
    let mut details = version.map(|version| version_details(&version.text(), options.has("EXACT"))).unwrap_or_default();
    details.extend(needed.iter().map(|component| (format!("REQUIRED_{component}"), "1".into())));
    details.extend(options.all("OPTIONAL_COMPONENTS").map(|component| (format!("REQUIRED_{component}"), "0".into())));
    details.extend((!is_config).then(|| ("MODULE".into(), "1".into())));
    given.extend(details.into_iter().map(|(name, value)| (format!("{package}_FIND_{name}"), Some(value.into()))));
    if is_config {
        this.define(&format!("{package}_FOUND"), "1");
        this.define(&format!("{package}_CONFIG"), &*script);
        this.store_internal(&format!("{package}_DIR"), path::parent(&script));
    }

    let mut hidden = Vec::new();
    for (name, value) in given {
        let name = this.name(&name);
        hidden.push((name, this.normal_value(name)));
        this.provide(name, value);
    }
    let insisting = std::mem::replace(&mut this.host.insisting, required);
    let outcome = this.include_file(&script, !options.has("NO_POLICY_SCOPE"));
    this.host.insisting = insisting;
    hidden.into_iter().for_each(|(name, value)| this.provide(name, value));
    outcome.map(drop)
}

/// What follows `<package>_FIND_` in the variables that describe a version or a range of them, with their values.
fn version_details(wanted: &str, exact: bool) -> Vec<(String, String)> {
    let mut details =
        vec![("VERSION_COMPLETE".into(), wanted.into()), ("VERSION_EXACT".into(), u8::from(exact).to_string())];
    let mut versions = vec![("VERSION", wanted)];
    if let Some((low, high)) = wanted.split_once("...") {
        versions = vec![("VERSION", low), ("VERSION_MIN", low), ("VERSION_MAX", high.trim_start_matches('<'))];
        let end = if high.starts_with('<') { "EXCLUDE" } else { "INCLUDE" };
        let range = [("VERSION_RANGE", wanted), ("VERSION_RANGE_MIN", "INCLUDE"), ("VERSION_RANGE_MAX", end)];
        details.extend(range.map(|(name, value)| (name.into(), value.into())));
    }
    for (name, version) in versions {
        let parts = version.split('.').chain(std::iter::repeat("0"));
        let count = version.split('.').count().min(4).to_string();
        details.extend(
            ["MAJOR", "MINOR", "PATCH", "TWEAK"]
                .iter()
                .zip(parts)
                .map(|(part, number)| (format!("{name}_{part}"), number.into())),
        );
        details.extend([(name.into(), version.into()), (format!("{name}_COUNT"), count)]);
    }
    details
}

impl Evaluator {
    /// The tree's own `Find<package>.cmake` or `<package>Config.cmake`, or else one of our models, and whether it is
    /// the second of these.
    fn package_script(&mut self, package: &Value, options: &Sections<'_>) -> Flow<(String, bool)> {
        let config_only = ["CONFIG", "NO_MODULE", "NAMES", "HINTS", "PATHS"].iter().any(|keyword| options.has(keyword));
        let module = self.find_module(&format!("Find{package}"))?;
        if let Some(module) = module.filter(|module| !config_only && !super::is_cmake_path(module)) {
            return Ok((module, false));
        }
        let set = [format!("{package}_DIR"), format!("{package}_ROOT"), "CMAKE_PREFIX_PATH".into()]
            .map(|name| self.setting(&name));
        let hints =
            set.iter().flatten().flat_map(list::split).chain(options.all("HINTS").chain(options.all("PATHS")).cloned());
        let name = options.one("NAMES").unwrap_or(package);
        let names = [format!("{name}Config.cmake"), format!("{}-config.cmake", name.text().to_ascii_lowercase())];
        for hint in hints.take(100).collect::<Vec<_>>() {
            self.check_limits()?;
            for directory in self.package_directories(&self.source_path(&hint), name)? {
                for file in
                    names.iter().flat_map(|name| [format!("{directory}/{name}"), format!("{directory}/cmake/{name}")])
                {
                    if self.files.is_file(&file)? {
                        return Ok((file, true));
                    }
                }
            }
        }
        let model = modules::knows_package(&package.text()).unwrap_or_else(|| "FindAny".into());
        Ok((modules::module_path(&model).unwrap_or_default(), false))
    }

    /// A prefix, and the directories in its usual places whose names start with the package's.
    fn package_directories(&mut self, prefix: &str, package: &Value) -> Flow<Vec<String>> {
        let (mut found, package) = (vec![prefix.to_owned()], package.text().to_ascii_lowercase());
        for below in ["", "lib/cmake", "lib64/cmake", "share/cmake", "lib", "share"] {
            let directory = path::absolute(prefix, below);
            for (name, _) in self.files.list(&directory)?.entries()? {
                found.extend(name.to_ascii_lowercase().starts_with(&package).then(|| format!("{directory}/{name}")));
            }
        }
        Ok(found)
    }

    /// The target of a package that this name may be, declared on first mention.
    /// A plain name counts only where `needed` by a command that would otherwise fail.
    pub fn package_target(&mut self, name: &Value, needed: bool) -> Option<usize> {
        if !self.host.has_packages() {
            return None;
        }
        let namespace = name.text().split_once("::").map(|(namespace, _)| namespace.to_ascii_lowercase());
        if !(namespace.is_some_and(|it| self.host.namespaces.contains(&it)) || needed && !self.host.unread.is_empty()) {
            return None;
        }
        self.guessing = true;
        self.declare_opaque(name)
    }

    /// It goes in the top directory, so that every other sees it.
    fn declare_opaque(&mut self, name: &Value) -> Option<usize> {
        let directory = std::mem::take(&mut self.directory);
        let id = self.declare_target(name, TargetKind::UnknownLibrary, true, false).ok();
        self.directory = directory;
        id.inspect(|&id| self.project.targets[id].opaque = true)
    }
}

impl Host {
    pub(super) fn has_packages(&self) -> bool {
        !self.namespaces.is_empty() || !self.unread.is_empty()
    }
}

/// `__cmedic_unread(<state> <name>)`, by which a model says what became of a package:
/// `ABSENT`, `KNOWN` (found, and the model covers it), `NAMESPACED` (found, and its targets start with its name),
/// `OPAQUE` (it may define anything), `MODULE` for one of CMake's own that has no model, or `TARGET` for a
/// library that a package builds from its own sources.
pub fn unread(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [state, name] = arguments else { return Err(wrong_arguments()) };
    let answer = match &**state {
        b"TARGET" => {
            this.declare_opaque(name);
            return Ok(());
        }
        b"ABSENT" => {
            limits::hold(name.len() + 64);
            this.host.absent.insert(name.text().to_ascii_lowercase());
            "not found"
        }
        b"KNOWN" => "found",
        b"MODULE" => "not read",
        _ => "found, and not read",
    };
    this.assume(format!("package {name}"), answer);
    this.host.unread_module |= *state == "MODULE";
    if matches!(&**state, b"NAMESPACED" | b"OPAQUE") {
        limits::hold(name.len() + 64);
        this.host.namespaces.insert(name.text().to_ascii_lowercase());
    }
    if *state == "OPAQUE" {
        this.host.note_unread(&name.text());
    }
    Ok(())
}

pub fn cmake_pkg_config(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [_, package, options @ ..] = arguments else { return Err(wrong_arguments()) };
    let required = options.iter().any(|option| *option == "REQUIRED");
    unread(this, &[if required { "OPAQUE" } else { "ABSENT" }.into(), package.clone()])?;
    this.define(&format!("PKGCONFIG_{package}_FOUND"), if required { "TRUE" } else { "FALSE" });
    Ok(())
}

pub fn load_cache(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let directory = arguments.first().ok_or_else(wrong_arguments)?;
    this.absent(&format!("{PACKAGE_ROOT}/{}", path::file_name(&directory.text())), "")
}
