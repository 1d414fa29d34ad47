//! Reads a request, and does what it asks.

use std::io;
use std::ops::ControlFlow;
use std::sync::mpsc;

use objrush::{Options, Result, Source};
use objrush_bindings::{Argument, Call, Refusal, set_keyword};
use serde_json::{Value, json};

use crate::buffers;
use crate::reply::{self, Reply};

/// The first blob is the input, and the last is the request.
pub fn answer(blobs: &[Vec<u8>], reply: &mut Reply) -> Value {
    let request: Value = serde_json::from_slice(&blobs[blobs.len() - 1]).expect("the request is JSON");
    match options(&request, blobs).map(|options| run(&request, &options, &blobs[0], reply)) {
        Ok(Ok(result)) => json!({"result": result}),
        Ok(Err(error)) => json!({"error": reply::error(&error)}),
        Err(refusal) => json!({"refusal": refusal.to_string()}),
    }
}

fn options(request: &Value, blobs: &[Vec<u8>]) -> std::result::Result<Options, Refusal> {
    let mut options = Options::new();
    for (name, value) in request["options"].as_object().into_iter().flatten() {
        let keyword = snake_case(name);
        Call::Load.check(&keyword, name)?;
        if ["threads", "io", "assets", "confine_assets", "ignore_offset_file", "memory", "scratch"]
            .contains(&keyword.as_str())
        {
            return Err(Refusal::Type(format!("there is no option {name} here: WebAssembly has no files or threads")));
        }
        let unknown = || Refusal::Type(format!("there is no option {name}"));
        options = set_keyword(&options, &keyword, Argument::new(name, value))?.ok_or_else(unknown)?;
    }
    for (name, blob) in request["files"].as_object().into_iter().flatten() {
        options = options.asset(name.as_bytes(), &blobs[blob.as_u64().expect("a blob has a number") as usize]);
    }
    Ok(options.threads(1))
}

fn snake_case(camel_case: &str) -> String {
    let mut name = String::new();
    for letter in camel_case.chars() {
        if letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

fn run(request: &Value, options: &Options, input: &[u8], reply: &mut Reply) -> Result<Value> {
    let source = Source::bytes(input).named(request["name"].as_str().unwrap_or("<bytes>"));
    if request["task"] == "libraries" {
        return Ok(missing_libraries(options, source));
    }
    let mesh = options.load_reshaped(source)?;
    options.verify(&mesh)?;
    if request["task"] == "buffers" { buffers::describe(options, &mesh, reply) } else { reply.mesh(mesh) }
}

/// The files that JavaScript should fetch before the load. Exporters name them at the top, so one batch is enough.
fn missing_libraries(options: &Options, source: Source) -> Value {
    let (sender, sought) = mpsc::channel();
    let options = options.clone().strict(false).asset_source(move |name: &str| {
        let _ = sender.send(name.to_owned());
        Err(io::ErrorKind::NotFound.into())
    });
    match options.stream(source, |_| ControlFlow::Break(())) {
        Ok(summary) => json!({"missingLibraries": reply::texts(summary.missing_libraries())}),
        // A glTF fails at the first buffer that it lacks, and may name more once it has that one.
        Err(_) => json!({"missingLibraries": sought.try_iter().collect::<Value>(), "hasFailed": true}),
    }
}
