//! What a cell's number format says of its number.

use calamine::ExcelDateTimeType;
use foldhash::HashMap;

use crate::excel::package::Element;

#[derive(Clone, Copy, Default)]
pub struct Format {
    /// `None` for a plain number.
    pub counts_days: Option<ExcelDateTimeType>,
    pub shows_time: bool,
}

/// The format of each style, from the elements of the part that defines them.
pub fn of_styles(elements: &[Element]) -> Vec<Format> {
    let after = |name: &'static str| elements.iter().skip_while(move |element| element.name != name).skip(1);
    let custom = after("numFmts").take_while(|element| element.name == "numFmt");
    let custom: HashMap<_, _> =
        custom.map(|format| (format.get("numFmtId"), of_code(format.get("formatCode")))).collect();
    let ids = after("cellXfs").filter(|element| element.name == "xf").map(|style| style.get("numFmtId"));
    ids.map(|id| custom.get(id).copied().unwrap_or_else(|| of_code(built_in(id)))).collect()
}

/// A code that is like the one with this id in what matters here.
fn built_in(id: &str) -> &'static str {
    match id.parse().unwrap_or(0_u16) {
        14..=17 | 27..=36 | 50..=58 => "d",
        18..=22 | 45 | 47 => "s",
        46 => "[h]:mm:ss",
        _ => "",
    }
}

/// Only the first section counts, and nothing that is quoted, escaped or in brackets, such as `[$-x-sysdate]`.
fn of_code(code: &str) -> Format {
    let code = code.to_lowercase();
    let (mut rest, mut letters, mut is_elapsed) = (code.chars(), String::new(), false);
    while let Some(next) = rest.next().filter(|&next| next != ';') {
        match next {
            '"' => _ = rest.find(|&inner| inner == '"'),
            '\\' | '_' | '*' => _ = rest.next(),
            '[' => {
                let inner: String = rest.by_ref().take_while(|&inner| inner != ']').collect();
                is_elapsed |= !inner.is_empty() && "hms".chars().any(|unit| inner.chars().all(|own| own == unit));
            }
            letter => letters.push(letter),
        }
    }
    let letters = ["general", "e+", "e-"].iter().fold(letters, |letters, other| letters.replace(other, ""));
    // Besides the usual fields: eras (b, e, g) and East Asian weekdays (aaa).
    let is_date = letters.contains(|letter| "ymdhsbeg".contains(letter)) || letters.contains("aaa");
    let counts_days = match is_elapsed {
        true => Some(ExcelDateTimeType::TimeDelta),
        false => is_date.then_some(ExcelDateTimeType::DateTime),
    };
    Format { counts_days, shows_time: letters.contains(['h', 's']) }
}
