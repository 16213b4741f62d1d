//! The names and places of the files that targets make, for `$<TARGET_FILE>` and its relatives.

use super::Context;
use crate::Platform;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse};
use crate::generate::Generator;
use crate::model::TargetKind;
use crate::text::{Value, list, path};

impl Generator<'_> {
    /// The answer to `$<TARGET_question:target>`.
    pub fn artifact(&mut self, id: usize, question: &str) -> Flow<String> {
        crate::limits::spend(10 * crate::limits::COMMAND_WORK);
        let target = &self.state.project.targets[id];
        let (name, kind, imported) = (target.name.to_string(), target.kind, target.imported);
        let context = Context { head: Some(id), directory: target.directory };
        let role = match kind {
            TargetKind::InterfaceLibrary | TargetKind::Utility if !imported => {
                return Err(misuse(format!("$<TARGET_{question}> names \"{name}\", which makes no file")));
            }
            TargetKind::Executable => "RUNTIME",
            TargetKind::StaticLibrary => "ARCHIVE",
            _ => "LIBRARY",
        };
        let configuration = self.variable(context, "CMAKE_BUILD_TYPE").text().to_ascii_uppercase();
        let (platform, binary) =
            (self.state.settings.platform, self.state.project.directories[context.directory].binary.clone());
        let mut first_of = |properties: &[&str]| {
            let names = properties.iter().flat_map(|name| [format!("{name}_{configuration}"), (*name).to_owned()]);
            let written = names.into_iter().find_map(|name| self.state.named_property(id, &name));
            written.map(|text| self.evaluate(&text, context).map(|text| text.to_string())).transpose()
        };
        let (prefix, suffix) = platform.file_affixes(kind);
        let prefix = first_of(&["PREFIX"])?.unwrap_or_else(|| prefix.into());
        let suffix = first_of(&["SUFFIX"])?.unwrap_or_else(|| suffix.into());
        let base = first_of(&[&format!("{role}_OUTPUT_NAME"), "OUTPUT_NAME"])?.unwrap_or(name)
            + &first_of(&[&format!("{configuration}_POSTFIX")])?.unwrap_or_default();
        let directory = path::absolute(&binary, &first_of(&[&format!("{role}_OUTPUT_DIRECTORY")])?.unwrap_or_default());
        let version = match kind {
            _ if platform != Platform::Linux || question.starts_with("LINKER_") => None,
            TargetKind::SharedLibrary if question.starts_with("SONAME_") => {
                first_of(&["SOVERSION", "VERSION"])?.map(|it| format!(".{it}"))
            }
            TargetKind::SharedLibrary => first_of(&["VERSION", "SOVERSION"])?.map(|it| format!(".{it}")),
            TargetKind::Executable => first_of(&["VERSION"])?.map(|it| format!("-{it}")),
            _ => None,
        };
        let file = match imported {
            true => self.state.imported_location(id),
            false => path::absolute(&directory, &format!("{prefix}{base}{suffix}{}", version.unwrap_or_default())),
        };
        Ok(match question.rsplit_once("FILE_").map_or(question, |(_, part)| part) {
            "BASE_NAME" => base,
            "PREFIX" => prefix,
            "SUFFIX" => suffix,
            part if part.ends_with("NAME") => path::file_name(&file).into(),
            part if part.ends_with("DIR") => path::parent(&file).into(),
            _ => file,
        })
    }
}

impl Evaluator {
    fn named_property(&self, id: usize, name: &str) -> Option<Value> {
        self.project.targets[id].properties.get(self.names.find(name.as_bytes())?).cloned()
    }

    /// Where an imported target's file is: its one location, or that of its first configuration.
    pub fn imported_location(&self, id: usize) -> String {
        let configurations = list::split(&self.named_property(id, "IMPORTED_CONFIGURATIONS").unwrap_or_default());
        let of_configuration =
            |it: &Value| self.named_property(id, &format!("IMPORTED_LOCATION_{}", it.text().to_ascii_uppercase()));
        let location =
            self.named_property(id, "IMPORTED_LOCATION").or_else(|| configurations.iter().find_map(of_configuration));
        location.map_or_else(
            || format!("{}/{}", crate::host::PACKAGE_ROOT, self.project.targets[id].name),
            |it| it.to_string(),
        )
    }
}
