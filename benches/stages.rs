//! Times the kernels, single chunks and whole loads, in bytes a second: `cargo bench -p benches`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use data_gen::{Style, generate_in_memory};
use objrush::{Backend, Options, Source};

const STYLES: [Style; 5] = [Style::Scan, Style::Textured, Style::Colored, Style::Precise, Style::Scene];

fn backends() -> impl Iterator<Item = Backend> {
    [Backend::Scalar, Backend::Avx2, Backend::Neon].into_iter().filter(|backend| {
        if backend.resolve().is_none() {
            eprintln!("skipped: this CPU lacks {backend}");
        }
        backend.resolve().is_some()
    })
}

/// Reads `text`, which stays in cache, as one chunk on one thread.
fn time_chunk(criterion: &mut Criterion, name: &str, text: &[u8]) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::BytesDecimal(text.len() as u64));
    for backend in backends() {
        let options = Options::new().backend(backend).threads(1).chunk_size(text.len());
        let positions = || options.summarize(Source::bytes(text)).unwrap().counts().positions;
        group.bench_function(backend.to_string(), |bencher| bencher.iter(|| assert!(positions() > 0)));
    }
}

fn kernels(criterion: &mut Criterion) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut lines = |keyword: &str, spell: fn(f64) -> String| {
        let line = |_| format!("{keyword} {}\n", [(); 3].map(|()| spell(200.0 * rng.f64() - 100.0)).join(" "));
        "v 0 0 0\n".repeat(101) + &(0..5000).map(line).collect::<String>()
    };
    let texts = [
        ("six-decimals", lines("v", |value| format!("{value:.6}"))),
        ("sixteen-decimals", lines("v", |value| format!("{value:.16}"))),
        ("exponents", lines("v", |value| format!("{value:.16e}"))),
        ("indices", lines("f", |value| format!("{:07.0}", value.abs() + 1.0))),
    ];
    for (name, text) in texts {
        time_chunk(criterion, &format!("kernel/{name}"), text.as_bytes());
    }
}

fn chunks(criterion: &mut Criterion) {
    for style in STYLES {
        time_chunk(criterion, &format!("chunk/{}", style.name()), &generate_in_memory(style, 256_000, 1).0);
    }
}

fn loads(criterion: &mut Criterion) {
    for (style, size) in STYLES.map(|style| (style, 16_000_000)).into_iter().chain([(Style::Textured, 10_000)]) {
        let (text, expected) = generate_in_memory(style, size, 1);
        let mut group = criterion.benchmark_group(format!("load/{}-{}KB", style.name(), size / 1000));
        group.throughput(Throughput::BytesDecimal(text.len() as u64)).sample_size(10);
        for backend in backends() {
            let load = || Options::new().backend(backend).load(Source::bytes(&text)).unwrap().faces().len();
            group.bench_function(backend.to_string(), |bencher| {
                bencher.iter(|| assert_eq!(load() as u64, expected.faces))
            });
        }
        let load =
            || tobj::load_obj_buf(&mut &text[..], &tobj::LoadOptions::default(), |_| Ok(Default::default())).unwrap().0;
        let corners = || load().iter().map(|model| model.mesh.indices.len() as u64).sum::<u64>();
        group.bench_function("tobj", |bencher| bencher.iter(|| assert_eq!(corners(), expected.corners)));
    }
}

criterion_group!(benches, kernels, chunks, loads);
criterion_main!(benches);
