//! The figures of a branch, against a history whose answer is known.

use serde_json::json;

use super::*;

fn total(values: &Value) -> i64 {
    values.as_array().unwrap().iter().map(|it| it.as_i64().unwrap()).sum()
}

#[tokio::test]
async fn the_sums_follow_what_is_introduced_fixed_ignored_and_caught() {
    let world = World::with_base(
        [fault(), policy("upstream = \"upstream\"\n[rules]\nunused-link = \"off\"\nduplicate-runtime = \"off\"\n")]
            .concat(),
    )
    .await;
    world.repo.push("upstream", &harmless()).await;
    push(&world, &harmless()).await;
    let mut writer = Visitor::signed_in(&world, MAINTAINER).await;
    let first = writer.json(&home(&world)).await;
    assert_eq!((&first["open"]["all"], &first["open"]["inherited"]), (&json!(0), &json!(1)));
    assert_eq!(total(&writer.json(&format!("{}?origin=all", home(&world))).await["trend"]["introduced"]), 0);

    let mended = [Edit::replace("flang/CMakeLists.txt", "MLIRIr", "MLIRIR")];
    let caught = world.open(&second_fault()).await;
    caught.push(&mended).await;
    let merged = world.open(&second_fault()).await;
    merged.merge().await;
    world.settle().await;
    let finding = format!("/findings/{}", writer.json(&home(&world)).await["urgent"][0]["id"]);
    let record = writer.json(&finding).await;
    assert_eq!(record["elsewhere"][0]["track"]["name"], merged.number.to_string());
    assert_eq!(record["history"][0]["commit"], world.repo.tip("main"));
    assert_eq!(record["excerpts"][0]["line"], json!(["  ", "MLIRIr", ""]));

    push(&world, &mended).await;
    push(&world, &second_fault()).await;
    let overview = writer.json(&home(&world)).await;
    assert_eq!((total(&overview["trend"]["introduced"]), total(&overview["trend"]["fixed"])), (2, 1));
    assert_eq!(
        (overview["trend"]["open"].as_array().unwrap().last(), &overview["trend"]["open_before"]),
        (Some(&json!(1)), &json!(0))
    );
    assert_eq!((&overview["caught_before_merge"], &overview["directories"][0]["name"]), (&json!(1), &json!("flang")));
    assert_eq!(each(&overview["configurations"], "errors"), [2, 2, 2, 2], "with the inherited one");

    writer.post(&format!("{finding}/ignore"), "reason=later").await;
    let overview = writer.json(&home(&world)).await;
    assert_eq!(
        overview["rules"],
        json!([{ "rule": "unknown-target", "caught": 1, "fixed": 0, "ignored": 1, "open": 0 }])
    );
    assert_eq!((&overview["open"]["all"], &overview["trend"]["open_before"]), (&json!(0), &json!(0)));

    let rows = "select xmin::text from findings union all select xmin::text from finding_events
        union all select xmin::text from totals union all select xmin::text from days
        union all select xmin::text from targets union all select xmin::text from links order by 1";
    let before = world.rows::<(String,)>(rows).await;
    push(&world, &harmless()).await;
    assert_eq!(world.rows::<(String,)>(rows).await, before, "a push that changes nothing wrote more than its run");
    world.end().await;
}

#[tokio::test]
async fn a_finding_keeps_its_identity_and_stays_ignored_when_its_lines_and_its_file_move() {
    let faulty = "# For the plugin.\ntarget_link_libraries(LLVMPolly PRIVATE PollyILS)\n";
    let base = vec![
        Edit::append("polly/CMakeLists.txt", "include(cmake/Old.cmake)\n"),
        Edit::write("polly/cmake/Old.cmake", faulty),
    ];
    let world = World::with_base(base).await;
    push(&world, &harmless()).await;
    let (mut writer, list) = (
        Visitor::signed_in(&world, MAINTAINER).await,
        format!("{}/findings?state=all&rule=unknown-target", home(&world)),
    );
    let old = writer.json(&list).await["items"][0].take();
    writer.post(&format!("/findings/{}/ignore", old["id"]), "reason=later").await;

    let moved = Edit::write("polly/flags/New.cmake", format!("# Moved here.\r\n{}", faulty.replace('\n', "\r\n")));
    push(
        &world,
        &[
            Edit::replace("polly/CMakeLists.txt", "cmake/Old", "flags/New"),
            Edit::write("polly/cmake/Old.cmake", ""),
            moved,
        ],
    )
    .await;
    let now = writer.json(&list).await["items"].take();
    assert_eq!(each(&now, "id"), [old["id"].clone()]);
    assert_ne!(now[0]["fingerprint"], old["fingerprint"], "this rule no longer tests a move");
    assert_eq!(
        (&now[0]["path"], &now[0]["line"], &now[0]["state"]),
        (&json!("polly/flags/New.cmake"), &json!(3), &json!("ignored"))
    );
    assert_eq!(
        each(&writer.json(&format!("/findings/{}", old["id"])).await["history"], "kind"),
        ["ignored", "appeared"]
    );
    world.end().await;
}
