//! Whatever a culture writes, it reads back.

use pqfold_culture::{
    Culture, Moment, Numeric, TICKS_PER_DAY, TICKS_PER_SECOND, parse_exact_number, parse_moment, parse_moment_exact,
    parse_number,
};

use crate::{THIS_YEAR, exact, moment, moment_text, number_text};

fn as_double(number: Numeric) -> f64 {
    match number {
        Numeric::Double(value) => value,
        Numeric::Exact { units, scale } => format!("{units}e-{scale}").parse().unwrap(),
    }
}

#[test]
fn doubles() {
    let mut random = fastrand::Rng::with_seed(1);
    for culture in Culture::all() {
        for _ in 0..100 {
            let everyday = f64::from(random.i32(..)) / 10_f64.powi(random.i32(0..12));
            for value in [everyday, f64::from_bits(random.u64(..))].into_iter().filter(|value| !value.is_nan()) {
                let text = number_text(Numeric::Double(value), None, culture);
                assert_eq!(parse_number(&text, culture).map(as_double), Some(value), "{text} in {}", culture.name);
            }
        }
    }
}

#[test]
fn exact_numbers() {
    let mut random = fastrand::Rng::with_seed(2);
    for culture in Culture::all() {
        for _ in 0..30 {
            let number = exact(i128::from(random.i64(..) >> random.u32(0..64)), 4);
            for format in ["G", "F4", "N4", "C4", "P2", "#,0.0000;(#,0.0000)"] {
                let text = number_text(number, Some(format), culture);
                assert_eq!(parse_exact_number(&text, culture), Some(number), "{text} in {}", culture.name);
            }
        }
    }
}

#[test]
fn moments() {
    // Two-digit years are unambiguous in this range, in every calendar.
    let range = moment("1951-01-01T00:00:00", None).ticks..moment("2029-01-01T00:00:00", None).ticks;
    let mut random = fastrand::Rng::with_seed(3);
    for culture in Culture::all() {
        for _ in 0..60 {
            let ticks = random.i64(range.clone()) / TICKS_PER_SECOND * TICKS_PER_SECOND;
            let (date, time) = (Some(ticks - ticks % TICKS_PER_DAY), Some(ticks % TICKS_PER_DAY));
            let both = (date, time);
            for (format, expected) in
                [("d", (date, None)), ("D", (date, None)), ("T", (None, time)), ("G", both), ("F", both), ("o", both)]
            {
                let text = moment_text(Moment { ticks, offset_minutes: None }, format, culture);
                let by_format = parse_moment_exact(&text, format, culture, THIS_YEAR).unwrap();
                // Finnish "9.10.11" is a date as well as a time.
                let is_ambiguous = format == "T" && culture.name == "fi-FI";
                let free_form = if is_ambiguous { by_format } else { parse_moment(&text, culture, THIS_YEAR) };
                for parsed in [by_format, free_form] {
                    assert_eq!(
                        parsed.map(|parsed| (parsed.date, parsed.time)),
                        Some(expected),
                        "{text} in {}",
                        culture.name
                    );
                }
            }
        }
    }
}

/// Each has a quick reader for the usual shape. A leading blank sends the text to the general one.
#[test]
fn the_quick_readers_agree_with_the_general_ones() {
    let (mut random, culture, mut dates) = (fastrand::Rng::with_seed(9), Culture::en_us(), 0);
    let characters = Vec::from_iter(("0123456789".repeat(5) + "..-/:,é").chars());
    for _ in 0..50_000 {
        let number: String = (0..random.usize(..18)).map(|_| *random.choice(&characters).unwrap()).collect();
        let read = |text: &str| parse_number(text, culture).map(as_double);
        assert_eq!(read(&number), read(&format!(" {number}")), "{number}");

        let mut moment = *b"2024-02-19T13:49:50";
        for _ in 0..2 {
            moment[random.usize(..19)] = random.choice(*b"0123456789-:/ T").unwrap();
        }
        let moment = str::from_utf8(&moment[..random.choice([10, 19]).unwrap()]).unwrap();
        if let Some(quick) = pqfold_culture::parse_usual_iso(moment) {
            assert_eq!(Some(quick), parse_moment(moment, culture, THIS_YEAR), "{moment}");
            dates += 1;
        }
    }
    assert!(dates > 5_000, "{dates}");
}
