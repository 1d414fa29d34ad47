//! The reader's stages and whole loads, in bytes a second: `cargo bench --features internals`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use data_gen::{Style, generate_in_memory};
use objrush::internals::{ChunkParser, time_conversion, time_merge};
use objrush::{Backend, Options, Source};

const STYLES: [Style; 5] = [Style::Scan, Style::Textured, Style::Colored, Style::Precise, Style::Scene];

fn backends() -> impl Iterator<Item = Backend> {
    [Backend::Scalar, Backend::Avx2, Backend::Avx512, Backend::Neon].into_iter().filter(|backend| {
        if backend.resolve().is_none() {
            eprintln!("skipped: this CPU lacks {backend}");
        }
        backend.resolve().is_some()
    })
}

fn kernels(criterion: &mut Criterion) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut line =
        |spell: fn(f64) -> String| (0..300).map(|_| spell(200.0 * rng.f64() - 100.0) + " ").collect::<String>() + "\n";
    let lines = [
        ("six-decimals", line(|value| format!("{value:.6}"))),
        ("seventeen-digits", line(|value| format!("{value:.16e}"))),
        ("indices", line(|value| format!("{:.0}", value.abs() * 1e5))),
    ];
    for (name, line) in lines {
        let mut group = criterion.benchmark_group(format!("kernel/{name}"));
        group.throughput(Throughput::BytesDecimal(line.len() as u64));
        for backend in backends() {
            let time = |rounds| time_conversion(backend, line.as_bytes(), name == "indices", rounds).unwrap();
            group.bench_function(backend.to_string(), |bencher| bencher.iter_custom(time));
        }
    }
}

fn chunks(criterion: &mut Criterion) {
    for style in STYLES {
        let (text, mut parser) = (generate_in_memory(style, 256_000, 1).0, ChunkParser::default());
        let mut group = criterion.benchmark_group(format!("chunk/{}", style.name()));
        group.throughput(Throughput::BytesDecimal(text.len() as u64));
        for backend in backends() {
            group.bench_function(backend.to_string(), |bencher| bencher.iter(|| parser.parse(backend, &text).unwrap()));
        }
        // Fresh columns every so often keep the memory in bounds.
        let time = |rounds: u64| {
            (0..rounds).step_by(500).map(|done| time_merge(&text, (rounds - done).min(500)).unwrap()).sum()
        };
        group.bench_function("merge", |bencher| bencher.iter_custom(time));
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
