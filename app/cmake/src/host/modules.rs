//! CMake's own modules, as small scripts of ours that keep only what can affect the model.

use super::CMAKE_ROOT;

macro_rules! models {
    ($($file:literal: $($name:literal)*;)*) => { &[$((include_str!(concat!("modules/", $file, ".cmake")), &[$($name),*])),*] };
}

/// Each script, with the names that load it. One script may define the commands of several modules.
const MODELS: &[(&str, &[&str])] = models! {
    "Start": "Start";
    "System": "System";
    "Language": "Language";
    "Checks": "CheckCCompilerFlag" "CheckCSourceCompiles" "CheckCSourceRuns" "CheckCXXCompilerFlag" "CheckCXXSourceCompiles"
        "CheckCXXSourceRuns" "CheckCXXSymbolExists" "CheckCompilerFlag" "CheckFortranCompilerFlag" "CheckFortranFunctionExists"
        "CheckFortranSourceCompiles" "CheckFortranSourceRuns" "CheckFunctionExists" "CheckIPOSupported" "CheckIncludeFile"
        "CheckIncludeFileCXX" "CheckIncludeFiles" "CheckLanguage" "CheckLibraryExists" "CheckLinkerFlag" "CheckOBJCCompilerFlag"
        "CheckOBJCSourceCompiles" "CheckOBJCSourceRuns" "CheckOBJCXXCompilerFlag" "CheckOBJCXXSourceCompiles"
        "CheckOBJCXXSourceRuns" "CheckPIESupported" "CheckPrototypeDefinition" "CheckSourceCompiles" "CheckSourceRuns"
        "CheckStructHasMember" "CheckSymbolExists" "CheckTypeSize" "CheckVariableExists" "CMakePushCheckState"
        "TestBigEndian" "TestCXXAcceptsFlag" "ProcessorCount";
    "Utilities": "CMakeDependentOption" "CMakeFindDependencyMacro" "CMakePackageConfigHelpers" "CMakeParseArguments"
        "CMakePrintHelpers" "CPack" "CPackComponent" "CPackIFW" "FeatureSummary" "FindPackageMessage" "GenerateExportHeader"
        "GoogleTest" "InstallRequiredSystemLibraries" "SelectLibraryConfigurations" "WriteBasicConfigVersionFile"
        "AddFileDependencies" "CMakeCheckCompilerFlagCommonPatterns";
    "CTest": "CTest";
    "ExternalProject": "ExternalProject";
    "FetchContent": "FetchContent";
    "FindPackageHandleStandardArgs": "FindPackageHandleStandardArgs";
    "FindPkgConfig": "FindPkgConfig";
    "FindPython": "FindPython" "FindPython2" "FindPython3" "FindPythonInterp" "FindPythonLibs";
    "FindThreads": "FindThreads";
    "FindTools": "FindGit" "FindPerl" "FindBacktrace" "FindIconv";
    "GNUInstallDirs": "GNUInstallDirs";
    "PythonBindings": "nanobindConfig" "pybind11Config";
    "Unread": "AndroidTestUtilities" "BundleUtilities" "CMakeAddFortranSubdirectory" "CMakeBackwardCompatibilityCXX"
        "CMakeDetermineCCompiler" "CMakeDetermineCXXCompiler" "CMakeExpandImportedTargets" "CMakeFindFrameworks"
        "CMakeForceCompiler" "CMakeGraphVizOptions" "CMakePrintSystemInformation" "CMakeVerifyManifest" "CSharpUtilities"
        "CTestCoverageCollectGCOV" "CTestScriptMode" "CTestUseLaunchers" "Dart" "DeployQt4" "Documentation" "ExternalData"
        "FortranCInterface" "GetPrerequisites" "MacroAddFileDependencies" "TestForANSIForScope" "TestForANSIStreamHeaders"
        "TestForSSTREAM" "TestForSTDNamespace" "UseEcos" "UseJava" "UsePkgConfig" "UseSWIG" "UsewxWidgets"
        "WriteCompilerDetectionHeader";
};

/// The path of the module that `include(name)` finds among CMake's own.
pub fn module_path(name: &str) -> Option<String> {
    let path = format!("{CMAKE_ROOT}/Modules/{name}.cmake");
    module_text(&path).map(|_| path)
}

pub fn module_text(path: &str) -> Option<&'static str> {
    let name = path.strip_prefix(CMAKE_ROOT)?.strip_prefix("/Modules/")?.strip_suffix(".cmake")?;
    let model = MODELS.iter().find(|model| model.1.contains(&name)).map(|model| model.0);
    model.or(name.starts_with("Find").then_some(include_str!("modules/FindAny.cmake")))
}

/// Whether there is a model of how to find this package, rather than the one for any package.
pub fn knows_package(name: &str) -> Option<String> {
    [format!("Find{name}"), format!("{name}Config")]
        .into_iter()
        .find(|it| MODELS.iter().any(|model| model.1.contains(&it.as_str())))
}
