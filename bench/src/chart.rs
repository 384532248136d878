//! A bar chart of time ratios, as SVG.

use crate::Result;

const ROW: usize = 20;
const LABELS: f64 = 150.0;
/// The length of a bar whose ratio is 1.
const PAR: f64 = 360.0;

/// Each line of standard input is a name and a ratio.
pub fn draw() -> Result {
    let mut ratios = Vec::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        let (name, ratio) = line.rsplit_once(' ').ok_or("expected a name and a ratio")?;
        ratios.push((name.replace('&', "&amp;").replace('<', "&lt;"), ratio.parse()?));
    }
    print!("{}", bars(ratios));
    Ok(())
}

fn bars(mut ratios: Vec<(String, f64)>) -> String {
    ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
    let longest = ratios.last().map_or(1.0, |(_, ratio)| ratio.max(1.0));
    let (width, height) = (LABELS + PAR * longest + 60.0, ROW * (ratios.len() + 2));
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(r#"<text x="{}" y="15" text-anchor="middle">the faster peer</text>"#, LABELS + PAR),
        format!(r#"<path d="M{} {ROW}V{height}" stroke="silver"/>"#, LABELS + PAR),
    ];
    for ((name, ratio), row) in ratios.iter().zip(1..) {
        let (top, length) = (ROW * row + 8, PAR * ratio);
        let (baseline, colour) = (top + 12, if *ratio > 1.0 { "firebrick" } else { "steelblue" });
        lines.extend([
            format!(r#"<text x="{}" y="{baseline}" text-anchor="end">{name}</text>"#, LABELS - 8.0),
            format!(
                r#"<rect x="{LABELS}" y="{top}" width="{length:.0}" height="15" fill="{colour}"/>"#
            ),
            format!(r#"<text x="{:.0}" y="{baseline}">{ratio:.2}</text>"#, LABELS + length + 6.0),
        ]);
    }
    lines.join("\n") + "\n</svg>\n"
}
