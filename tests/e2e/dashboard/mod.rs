//! The dashboard, its API and `cmedic backfill`.

mod access;
mod actions;
mod api;
mod backfill;
mod browser;
mod figures;

use std::collections::BTreeMap;

use github_stand_in::Edit;
use serde_json::Value;

use crate::world::*;

/// A browser, as far as cookies, redirects and forms go.
struct Visitor {
    server: url::Url,
    cookies: BTreeMap<String, String>,
}

struct Answer {
    /// Where the redirects ended.
    path: String,
    status: u16,
    text: String,
}

impl Visitor {
    fn new(server: &str) -> Self {
        Self { server: server.parse().unwrap(), cookies: BTreeMap::new() }
    }

    async fn signed_in(world: &World, login: &str) -> Self {
        let mut visitor = Self::new(&world.server.url);
        world.github.state().visitor = login.to_owned();
        assert_has(&visitor.get("/sign-in").await.text, "Sign out");
        visitor
    }

    async fn send(&mut self, path: &str, mut form: Option<String>) -> Answer {
        let (client, mut url) = (client(), self.server.join(path).unwrap());
        loop {
            assert_eq!(url.host_str(), Some("127.0.0.1"), "sent to another site");
            let request = match form.take() {
                Some(form) => {
                    client.post(url.clone()).header("content-type", "application/x-www-form-urlencoded").body(form)
                }
                None => client.get(url.clone()),
            };
            let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let answer = request.header("cookie", cookies.join("; ")).send().await.unwrap();
            if let Some(cookie) = answer.headers().get("set-cookie").map(|it| it.to_str().unwrap()) {
                ["__Host-", "HttpOnly", "SameSite=Lax", "Secure"].iter().for_each(|flag| assert_has(cookie, flag));
                let (name, value) = cookie.split(';').next().unwrap().split_once('=').unwrap();
                self.cookies.insert(name.to_owned(), value.to_owned());
            }
            let (path, status) = (url.path().to_owned(), answer.status().as_u16());
            match answer.headers().get("location") {
                Some(next) => url = url.join(next.to_str().unwrap()).unwrap(),
                None => return Answer { path, status, text: answer.text().await.unwrap() },
            }
        }
    }

    async fn get(&mut self, path: &str) -> Answer {
        self.send(path, None).await
    }

    async fn json(&mut self, path: &str) -> Value {
        let answer = self.get(&format!("/api{path}")).await;
        assert_eq!(answer.status, 200, "{path}: {}", answer.text);
        serde_json::from_str(&answer.text).unwrap()
    }

    /// What the forms of their pages carry against forgery.
    async fn proof(&mut self) -> String {
        let page = self.get("/").await.text;
        page.split_once("name=\"proof\" value=\"").map_or("", |(_, rest)| &rest[..64]).to_owned()
    }

    async fn post(&mut self, path: &str, fields: &str) -> Answer {
        let proof = self.proof().await;
        self.send(path, Some(format!("proof={proof}&{fields}"))).await
    }
}

fn home(world: &World) -> String {
    format!("/repositories/{}", world.repo.id)
}

async fn push(world: &World, edits: &[Edit]) -> String {
    let commit = world.repo.push("main", edits).await;
    world.settle().await;
    commit
}

/// One field of each item of a list.
fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// A world with a little of everything, and the address of every route that shows it.
async fn with_every_route() -> (World, Vec<(String, String)>) {
    let world = World::with_base([fault(), backend()].concat()).await;
    push(&world, &mend()).await;
    push(&world, &second_fault()).await;
    world.open(&[Edit::replace("flang/CMakeLists.txt", "MLIRIr", "MLIRIR"), fault().remove(0)]).await;
    let finding = world.count("select max(id) from findings").await;
    let (run, track) = (world.count("select max(id) from runs").await, world.count("select max(id) from tracks").await);
    let description = Visitor::new(&world.server.url).json("/openapi.json").await;
    let fill = |route: &String| {
        let name = if route.contains("backends") { "Toy" } else { "Polly" };
        let ids =
            [("{repository}", world.repo.id.cast_signed()), ("{finding}", finding), ("{run}", run), ("{track}", track)];
        let path =
            ids.iter().fold(route.replace("{name}", name), |path, (name, id)| path.replace(name, &id.to_string()));
        (route.clone(), path)
    };
    let routes: Vec<_> = description["paths"].as_object().unwrap().keys().map(fill).collect();
    assert_eq!(routes.len(), 13);
    (world, routes)
}

/// Four backends, of which Toy is missing from a switch.
fn backend() -> Vec<Edit> {
    let cases = ["ash", "elm", "oak"].map(|name| format!("  case Triple::{name}: return 32;\n")).concat();
    let register = |name: &str| {
        let registration = format!("RegisterTarget<Triple::{}> X;\n", name.to_lowercase());
        Edit::write(&format!("llvm/lib/Target/{name}/TargetInfo/Info.cpp"), registration)
    };
    let common = [
        Edit::write("llvm/include/llvm/Triple.h", "enum ArchType {\n  ash,\n  elm,\n  oak,\n  toy,\n};\n"),
        Edit::write("llvm/lib/Support/Triple.cpp", format!("int width(int A) {{\n  switch (A) {{\n{cases}  }}\n}}\n")),
    ];
    ["Ash", "Elm", "Oak", "Toy"].map(register).into_iter().chain(common).collect()
}
