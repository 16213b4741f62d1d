//! The miniature is a real project, and its faults are real: CMake and the compiler say so.

use std::path::Path;
use std::process::Command;

use crate::world::assert_has;

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().expect("CMake and Ninja, which tests/run installs");
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

/// Builds everything, and loads Polly's plugin into `opt`.
fn build_and_load(source: &Path, define: &str) -> Result<(), String> {
    let build = tempfile::tempdir().unwrap();
    let options = ["-GNinja", "-DLLVM_ENABLE_PROJECTS=flang;mlir;polly", "-DMLIR_ENABLE_BINDINGS_PYTHON=ON", define];
    run(Command::new("cmake").arg("-S").arg(source.join("llvm")).args(options).current_dir(build.path()))?;
    run(Command::new("ninja").current_dir(build.path()))?;
    run(Command::new(build.path().join("bin/opt")).arg(build.path().join("lib/LLVMPolly.so")))
}

#[test]
fn it_builds_in_all_four_configurations() {
    for define in
        ["-DBUILD_SHARED_LIBS=OFF", "-DBUILD_SHARED_LIBS=ON", "-DLLVM_LINK_LLVM_DYLIB=ON", "-DCMAKE_SYSTEM_NAME=Linux"]
    {
        assert_eq!(build_and_load(&github_stand_in::miniature::directory(), define), Ok(()));
    }
}

#[test]
fn with_a_second_llvm_the_plugin_aborts() {
    let copy = tempfile::tempdir().unwrap();
    run(Command::new("cp").arg("-R").arg(github_stand_in::miniature::directory().join(".")).arg(copy.path())).unwrap();
    let path = copy.path().join("polly/CMakeLists.txt");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, text.replace("(LLVMPolly PUBLIC PollyISL)", "(LLVMPolly PUBLIC Polly)")).unwrap();
    assert_has(&build_and_load(copy.path(), "-DBUILD_SHARED_LIBS=OFF").unwrap_err(), "registered more than once");
}
