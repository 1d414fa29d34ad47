//! Seeded, well-formed OBJ in every spelling, with runs of one form as real files have.

use fastrand::Rng;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

pub fn number(rng: &mut Rng) -> String {
    let digits = |rng: &mut Rng, most: usize| (0..rng.usize(1..=most)).map(|_| rng.digit(10)).collect::<String>();
    let sign = pick(rng, &["", "", "-", "-", "+"]);
    let body = match rng.u8(..12) {
        0 => digits(rng, 16),
        1 => format!(".{}", digits(rng, 18)),
        2 => format!("{}.", digits(rng, 9)),
        3 | 4 => format!("{}.{}", digits(rng, 3), digits(rng, 24)),
        5 => format!("{}.{}", digits(rng, 15), digits(rng, 9)),
        _ => format!("{}.{}", digits(rng, 4), digits(rng, 8)),
    };
    let exponent = match rng.u8(..10) {
        0 => format!("{}{:02$}", pick(rng, &["e", "E", "e+"]), rng.u8(..22), rng.usize(1..4)),
        1 => format!("e-{:02}", rng.u8(..60)),
        _ => String::new(),
    };
    format!("{sign}{body}{exponent}")
}

pub fn mesh(seed: u64, runs: usize, longest_run: usize) -> String {
    let rng = &mut Rng::with_seed(seed);
    let (mut text, mut counts) = ("v 1 2 3 0.5 0 1\nvt 0 1\nvn 0 0 1\n".to_owned(), [1usize; 3]);
    for _ in 0..runs {
        let (kind, blank) = (rng.usize(..8), pick(rng, &[" ", " ", " ", " ", "  ", "\t"]));
        let end = pick(rng, &["\n", "\n", "\n", "\n", "\r\n", " \r\n", "\r", "\n\n", "\n ", " # 1/2\n"]);
        let (form, negative, padding, width) =
            (rng.usize(..4), rng.u8(..3) == 0, [1, 1, 1, 9, 12][rng.usize(..5)], rng.usize(..8));
        for _ in 0..rng.usize(1..=longest_run) {
            let mut words = vec![["v", "vt", "vn", "f", "f", "f", "", ""][kind].to_owned()];
            match kind {
                0..=2 => {
                    let count = [[3, 3, 3, 3, 4, 6, 6, 7], [2, 2, 2, 2, 2, 3, 3, 1], [3; 8]][kind][width];
                    words.extend((0..count).map(|_| number(rng)));
                    counts[kind] += 1;
                }
                3..=5 => words.extend((0..[3, 3, 3, 4, 4, 5, 17][rng.usize(..7)]).map(|_| {
                    let [a, b, c] = counts
                        .map(|count| format!("{}{:0padding$}", if negative { "-" } else { "" }, rng.usize(1..=count)));
                    [a.clone(), format!("{a}/{b}"), format!("{a}//{c}"), format!("{a}/{b}/{c}")][form].clone()
                })),
                _ => {
                    text += pick(
                        rng,
                        &[
                            "o a",
                            "o",
                            "g b",
                            "g c d",
                            "g",
                            "usemtl e",
                            "usemtl f/g",
                            "usemtl",
                            "s 1",
                            "s 2",
                            "s off",
                            "# v 1",
                        ],
                    );
                    text += end;
                    break;
                }
            }
            if rng.u8(..100) == 0 {
                words[0] = words[0].to_uppercase();
            }
            text += &words.join(if rng.u8(..100) == 0 { " \\\n" } else { blank });
            text += end;
        }
    }
    text
}
