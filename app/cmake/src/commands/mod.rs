//! CMake's built-in commands, grouped by what they work on.

mod arguments;
mod configure_file;
mod control;
mod copy;
mod custom;
mod defer;
mod directories;
mod file;
mod glob;
mod json;
mod links;
mod list;
mod math;
mod paths;
mod project;
mod properties;
mod property_lookup;
mod sections;
mod string;
mod targets;
mod usage;
mod variables;

pub use arguments::Signature;
pub use defer::Deferred;
pub use list::{index as list_index, rearrange as rearrange_list, transform as transform_list};
pub use project::include_hooks;
pub use sections::Sections;
pub use string::c_identifier;

use crate::evaluator::Evaluator;
use crate::failure::Flow;
use crate::host;
use crate::language::Builtin;
use crate::text::Value;

/// For commands about installing, testing, packaging or IDEs, none of which the model covers.
fn no_effect(_: &mut Evaluator, _: &[Value]) -> Flow {
    Ok(())
}

pub const BUILTINS: &[(&str, Builtin)] = &[
    ("add_compile_definitions", usage::add_compile_definitions),
    ("add_compile_options", usage::add_compile_options),
    ("add_custom_command", custom::add_custom_command),
    ("add_custom_target", custom::add_custom_target),
    ("add_definitions", usage::add_definitions),
    ("add_dependencies", links::add_dependencies),
    ("add_executable", targets::add_executable),
    ("add_library", targets::add_library),
    ("add_link_options", usage::add_link_options),
    ("add_subdirectory", directories::add_subdirectory),
    ("add_test", targets::add_test),
    ("aux_source_directory", glob::aux_source_directory),
    ("break", control::break_loop),
    ("build_command", host::build_command),
    ("build_name", host::site_name),
    ("cmake_file_api", no_effect),
    ("cmake_host_system_information", host::system_information),
    ("cmake_instrumentation", no_effect),
    ("cmake_language", control::cmake_language),
    ("cmake_minimum_required", project::cmake_minimum_required),
    ("cmake_parse_arguments", arguments::cmake_parse_arguments),
    ("cmake_path", paths::cmake_path),
    ("cmake_pkg_config", host::cmake_pkg_config),
    ("cmake_policy", project::cmake_policy),
    ("configure_file", configure_file::configure_file),
    ("continue", control::continue_loop),
    ("create_test_sourcelist", targets::create_test_sourcelist),
    ("define_property", properties::define_property),
    ("enable_language", project::enable_language),
    ("enable_testing", project::enable_testing),
    ("exec_program", host::exec_program),
    ("execute_process", host::execute_process),
    ("export", no_effect),
    ("export_library_dependencies", no_effect),
    ("file", file::file),
    ("find_file", host::find_file),
    ("find_library", host::find_library),
    ("find_package", host::find_package),
    ("find_path", host::find_path),
    ("find_program", host::find_program),
    ("get_cmake_property", properties::get_cmake_property),
    ("get_directory_property", properties::get_directory_property),
    ("get_filename_component", paths::get_filename_component),
    ("get_property", properties::get_property),
    ("get_source_file_property", properties::get_source_file_property),
    ("get_target_property", properties::get_target_property),
    ("get_test_property", properties::get_test_property),
    ("include", directories::include),
    ("include_directories", usage::include_directories),
    ("include_external_msproject", no_effect),
    ("include_guard", directories::include_guard),
    ("include_regular_expression", no_effect),
    ("install", no_effect),
    ("install_files", no_effect),
    ("install_programs", no_effect),
    ("install_targets", no_effect),
    ("link_directories", usage::link_directories),
    ("link_libraries", links::link_libraries),
    ("list", list::list),
    ("load_cache", host::load_cache),
    ("make_directory", file::make_directory),
    ("mark_as_advanced", variables::mark_as_advanced),
    ("math", math::math),
    ("message", control::message),
    ("option", variables::option),
    ("project", project::project),
    ("remove", list::remove),
    ("remove_definitions", usage::remove_definitions),
    ("return", control::return_from),
    ("separate_arguments", arguments::separate_arguments),
    ("set", variables::set),
    ("set_directory_properties", properties::set_directory_properties),
    ("set_property", properties::set_property),
    ("set_source_files_properties", properties::set_source_files_properties),
    ("set_target_properties", properties::set_target_properties),
    ("set_tests_properties", properties::set_tests_properties),
    ("site_name", host::site_name),
    ("source_group", no_effect),
    ("string", string::string),
    ("subdir_depends", no_effect),
    ("subdirs", directories::subdirs),
    ("target_compile_definitions", usage::target_compile_definitions),
    ("target_compile_features", usage::target_compile_features),
    ("target_compile_options", usage::target_compile_options),
    ("target_include_directories", usage::target_include_directories),
    ("target_link_directories", usage::target_link_directories),
    ("target_link_libraries", links::target_link_libraries),
    ("target_link_options", usage::target_link_options),
    ("target_precompile_headers", usage::target_precompile_headers),
    ("target_sources", usage::target_sources),
    ("try_compile", host::try_compile),
    ("try_run", host::try_run),
    ("unset", variables::unset),
    ("use_mangled_mesa", no_effect),
    ("variable_watch", host::variable_watch),
    ("write_file", file::write_file),
    // For our models of CMake's modules.
    ("__cmedic_probe", host::probe),
    ("__cmedic_unread", host::unread),
];
