//! The API against its description, the filters, and CSV.

use serde_json::json;

use super::*;

#[tokio::test]
async fn every_answer_fits_the_description() {
    let (world, routes) = with_every_route().await;
    let mut visitor = Visitor::new(&world.server.url);
    let description = visitor.json("/openapi.json").await;
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:api", description.clone()).unwrap();
    let mut fits = |route: &str, status: &str, text: &str| {
        let route = route.replace('/', "~1").replace('{', "%7B").replace('}', "%7D");
        let place = format!("urn:api#/paths/{route}/get/responses/{status}/content/application~1json/schema");
        let schema = compiler.compile(&place, &mut schemas).unwrap();
        schemas.validate(&serde_json::from_str(text).unwrap(), schema).map_err(|error| format!("{error:#}"))
    };
    for (route, path) in routes.iter().filter(|(route, _)| !route.ends_with(".csv")) {
        assert!(description["paths"][route]["get"]["summary"].is_string(), "{route}");
        assert_eq!(fits(route, "200", &visitor.get(path).await.text), Ok(()), "{route}");
        assert!(fits(route, "200", "{}").is_err(), "{route} allows anything");
    }
    for (path, status) in [("/api/findings/x", 404), ("/api/nothing", 404), ("/api/runs/99999999999999999999", 404)] {
        let answer = visitor.get(path).await;
        assert_eq!((answer.status, fits("/api/runs/{run}", "default", &answer.text)), (status, Ok(())));
    }
    for query in [
        "?days=0",
        "?origin=mine",
        "/findings?since=May",
        "/findings?since=-9999-01-01",
        "/findings?q=ab",
        "/findings.csv?state=x",
    ] {
        assert_eq!(visitor.get(&format!("/api{}{query}", home(&world))).await.status, 400, "{query}");
    }
    for query in ["?branch=%00", "/targets/%00", "/targets/%FF", "/backends/None"] {
        assert_eq!(visitor.get(&format!("{}{query}", home(&world))).await.status, 404, "{query}");
    }

    let target = visitor.json(&format!("{}/targets/LLVMCore", home(&world))).await;
    let link = json!({
        "target": "LLVMCore", "library": "LLVMSupport", "public": true, "path": "llvm/lib/CMakeLists.txt", "line": 10,
        "text": "LLVMSupport", "configurations": ["static", "shared", "dylib", "cross"],
    });
    assert_eq!(target["links"], json!([link]));
    assert!(each(&target["dependents"]["items"], "target").contains(&"LLVMAnalysis".into()));
    world.end().await;
}

#[tokio::test]
async fn filters_narrow_and_pages_neither_repeat_nor_skip() {
    let world = World::with_base(policy("[rules]\nduplicate-runtime = \"off\"\n")).await;
    let unused = |number| {
        format!(
            "add_executable(tool{number} llvm-size/llvm-size.cpp)\ntarget_link_libraries(tool{number} PRIVATE LLVMCore LLVMAnalysis)\n"
        )
    };
    push(&world, &[Edit::append("llvm/tools/CMakeLists.txt", &(0..60).map(unused).collect::<String>())]).await;
    let run = world.count("select max(id) from runs").await;
    let formula = "add_executable(-1+cmd lib/Isl.cpp)\ntarget_link_libraries(-1+cmd PRIVATE PollyILS)\n";
    push(&world, &[Edit::append("polly/CMakeLists.txt", formula)]).await;
    let (mut visitor, list) = (Visitor::new(&world.server.url), format!("{}/findings", home(&world)));
    let all = world.count("select count(*) from findings").await;
    assert!(all > 60);

    for sort in ["severity", "newest"] {
        let first = visitor.json(&format!("{list}?sort={sort}")).await;
        let second = visitor.json(&format!("{list}?sort={sort}&after={}", first["next"].as_str().unwrap())).await;
        let ids: std::collections::HashSet<_> =
            [each(&first["items"], "id"), each(&second["items"], "id")].concat().into_iter().collect();
        assert_eq!((ids.len() as i64, &first["total"], &second["next"]), (all, &all.into(), &Value::Null));
        assert_eq!(first["items"][0]["target"], "-1+cmd");
    }
    for (query, count) in [
        ("q=TOOL17+llvmanalysis", 1),
        ("q=tool_7", 0),
        ("q=%25%25%25", 0),
        ("q=&path=&rule=", all),
        ("rule=unknown-target", 1),
        ("severity=note", all - 1),
        ("state=fixed", 0),
        ("origin=inherited", 0),
        ("configuration=windows", 0),
        ("configuration=cross&severity=error", 1),
        ("path=polly/", 1),
        ("path=CMakeLists", 0),
        ("target=tool1", 1),
        ("until=2001-01-01", 0),
        ("since=2001-01-01&until=9999-12-31", all),
        (&format!("run={run}&q=tool5"), 11),
    ] {
        assert_eq!(visitor.json(&format!("{list}?{query}")).await["total"], count, "{query}");
        assert_eq!(visitor.get(&format!("{list}?{query}")).await.status, 200);
    }

    let export = visitor.get(&format!("/api{list}.csv")).await.text;
    let rows: Vec<BTreeMap<String, String>> =
        csv::Reader::from_reader(export.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert_eq!((rows.len() as i64, &*rows[0]["target"], &*rows[0]["path"]), (all, "'-1+cmd", "polly/CMakeLists.txt"));
    world.end().await;
}
