//! Cells of a CSV file.

/// Text as a cell that no reader splits, and no spreadsheet runs as a formula.
pub fn text_cell(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    match text.contains([',', ';', '"', '\n', '\r']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}

/// Adds a comma and each of `numbers`, to four decimal places, and ends the line.
pub fn end_with_numbers(line: &mut Vec<u8>, numbers: impl IntoIterator<Item = f64>) {
    for number in numbers {
        let units = (number * 1e4).round() as i64;
        line.extend(if units < 0 { &b",-"[..] } else { b"," });
        line.extend(itoa::Buffer::new().format(units.unsigned_abs() / 10_000).bytes());
        line.push(b'.');
        line.extend(&itoa::Buffer::new().format(10_000 + units.unsigned_abs() % 10_000).as_bytes()[1..]);
    }
    line.push(b'\n');
}
