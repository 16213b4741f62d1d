//! Our GraphQL operations against GitHub's published schema. The stand-in knows them only by name.

use std::path::Path;
use std::process::Command;

const VALIDATE: &str = "import { validate } from '@octokit/graphql-schema';
    console.log(validate(process.argv[1]).map(error => error.message).join('\\n'))";

fn mistakes(operation: &str) -> String {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/graphql");
    let output =
        Command::new("node").args(["--input-type=module", "-e", VALIDATE, operation]).current_dir(tools).output();
    let output = output.expect("Node.js and the schema, which tests/run installs");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap().trim().to_owned()
}

#[test]
fn each_operation_fits_the_schema() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/app/bot/server/github/graphql")).unwrap();
    let operations: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert_eq!(operations.iter().map(|operation| mistakes(operation)).collect::<Vec<_>>(), [""; 3]);
    assert!(mistakes(&operations.concat().replace("isResolved", "isSolved")).contains("isSolved"));
}
