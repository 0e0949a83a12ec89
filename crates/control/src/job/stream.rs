//! The parameters of the `stream` reader and writer.

use penstock_model::job::{Reader, StreamColumn, StreamValue, Writer};
use penstock_transform::etl::read_date;

use super::document::{Checked, Fields, Node};

const USUAL_DATE_FORMAT: &str = "yyyy-MM-dd HH:mm:ss";
const LONGEST_RANDOM_TEXT: usize = 65_535;

pub(super) fn reader(fields: &Fields<'_>, columns: Vec<Node<'_>>) -> Checked<Reader> {
    let columns = columns.iter().map(|node| column(&node.fields("reader.column")?)).collect::<Checked<_>>()?;
    let rows_per_channel = fields.require("sliceRecordCount")?.number(1..=u64::MAX)?;
    fields.finish(&[]).map(|()| Reader::Stream { columns, rows_per_channel })
}

fn bounds<T>(random: &Node<'_>, read: impl Fn(&str) -> Option<T>) -> Checked<(T, T)> {
    let text = random.text()?;
    let both = text.split_once(',').and_then(|(low, high)| read(low.trim()).zip(read(high.trim())));
    both.ok_or_else(|| random.fault("Write two bounds of the column's type, such as 0, 10."))
}

/// A value wins over a range, as in DataX.
fn value<T, Bound: PartialOrd>(
    fields: &Fields<'_>,
    constant: impl Fn(&str) -> Option<T>,
    bound: impl Fn(&str) -> Option<Bound>,
) -> Checked<StreamValue<T, Bound>> {
    if let (None, Some(random)) = (fields.get("value"), fields.get("random")) {
        let (low, high) = bounds(&random, bound)?;
        return if low <= high {
            Ok(StreamValue::Random(low, high))
        } else {
            Err(random.fault("Write the lower bound first."))
        };
    }
    let node = fields.find("value").map_or_else(|| fields.require("value"), Ok)?;
    constant(&node.exact_text()?)
        .map(StreamValue::Constant)
        .ok_or_else(|| node.fault("It is not of the column's type."))
}

fn column(fields: &Fields<'_>) -> Checked<StreamColumn> {
    let (kind, format) = (fields.get("type"), fields.get("dateFormat").map(|it| it.text()).transpose()?);
    let text = || value(fields, |it| Some(it.into()), |it| it.parse().ok().filter(|it| *it <= LONGEST_RANDOM_TEXT));
    let long = |text: &str| text.trim().parse().ok();
    let double = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.abs() < f64::MAX / 2.0);
    let date = |text: &str| read_date(text.trim(), format.as_deref().unwrap_or(USUAL_DATE_FORMAT));
    let column = match kind.as_ref().map(Node::text).transpose()?.map(|it| it.to_lowercase()).as_deref() {
        None | Some("string") => StreamColumn::Text(text()?),
        Some("bytes") => StreamColumn::Bytes(text()?),
        Some("long") => StreamColumn::Long(value(fields, long, long)?),
        Some("double") => StreamColumn::Double(value(fields, double, double)?),
        Some("date") => StreamColumn::Date(value(fields, date, date)?),
        Some("bool" | "boolean") => match (fields.flag("value")?, fields.get("random")) {
            (Some(truth), _) => StreamColumn::Bool((!truth).into(), truth.into()),
            (None, random) => {
                let (no, yes) = bounds(&random.map_or_else(|| fields.require("value"), Ok)?, |it| it.parse().ok())?;
                StreamColumn::Bool(no, yes)
            }
        },
        Some(_) => return Err(fields.require("type")?.fault("Enter string, long, double, date, bool or bytes.")),
    };
    fields.finish(&[]).map(|()| column)
}

pub(super) fn writer(parameters: Option<&Node<'_>>) -> Checked<Writer> {
    let (mut prints, mut delimiter) = (true, "\t".to_owned());
    if let Some(fields) = parameters.map(|node| node.fields("writer")).transpose()? {
        prints = fields.flag("print")?.or(fields.flag("visible")?).unwrap_or(true);
        delimiter = fields.find("fieldDelimiter").map(|it| it.exact_text()).transpose()?.unwrap_or(delimiter);
        fields.refuse(&["path", "fileName"])?;
        fields.finish(&["encoding"])?;
    }
    Ok(Writer::Stream { prints, delimiter })
}
