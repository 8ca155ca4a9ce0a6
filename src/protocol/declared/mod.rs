//! The shape of the protocol as the official TypeScript SDK declares it, under the names that drift gives.

mod syntax;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use super::fields::{self, Holds};
use super::kinds;
use super::path::{CLIENT, FieldPath, Segment};
use super::shape::{Shape, Types};
use syntax::{Member, Type};

/// The union of every line, and that of the lines which the SDK hands on.
const ROOTS: [&str; 2] = ["StdoutMessage", "SDKMessage"];

/// The types that the SDK imports. Any other import is taken to be of any type.
const IMPORTED: [(&str, Types); 7] = [
    ("UUID", Types::STRING),
    ("BetaMessage", Types::OBJECT),
    ("BetaRawMessageStreamEvent", Types::OBJECT),
    ("BetaUsage", Types::OBJECT),
    ("MessageParam", Types::OBJECT),
    ("JSONRPCMessage", Types::OBJECT),
    ("CallToolResult", Types::OBJECT),
];

/// The kinds that travel both ways.
const SHARED: [&str; 5] =
    ["user", "keep_alive", "control_response", "control_cancel_request", "control_request/mcp_message"];

/// Types can refer to themselves, so there are limits to the depth and to the work.
const DEPTH_LIMIT: usize = 12;
const STEP_LIMIT: usize = 200_000;

/// Reads `sdk.d.ts`. The error says what is wrong with it.
pub fn shape(source: &str) -> Result<Shape, String> {
    let types = Declarations { named: syntax::named_types(source)?, steps: Cell::new(0) };
    let roots = ROOTS.iter().filter_map(|root| types.named.get(*root));
    let mut by_kind = BTreeMap::<String, Vec<Type>>::new();
    for line in roots.flat_map(|root| types.choices(root, 0)) {
        types.kinds_of(line).into_iter().for_each(|(kind, line)| by_kind.entry(kind).or_default().push(line));
    }
    let mut shape = Shape::new();
    for (kind, lines) in by_kind {
        let is_clients = kind.strip_prefix("control_request/").is_some_and(|it| !kinds::REQUESTS.knows(it));
        let sides = [(!is_clients, ""), (is_clients || SHARED.contains(&&*kind), CLIENT)];
        for (_, prefix) in sides.into_iter().filter(|(sends, _)| *sends) {
            let path = FieldPath::of_kind(&format!("{prefix}{kind}"));
            types.describe(&mut shape, &path, &kind, Holds::Protocol, &Type::Union(lines.clone()));
        }
    }
    match (shape.is_empty(), types.steps.get() > STEP_LIMIT) {
        (true, _) => Err(format!("it declares no messages under `{}`", ROOTS.join("` or `"))),
        (_, true) => Err("its types refer to each other without end".into()),
        _ => Ok(shape),
    }
}

struct Declarations {
    named: BTreeMap<String, Type>,
    steps: Cell<usize>,
}

impl Declarations {
    /// What a value of the type can be, with no name, union or intersection left at the top.
    fn choices(&self, written: &Type, depth: usize) -> Vec<Type> {
        self.steps.set(self.steps.get() + 1);
        match written {
            _ if depth > DEPTH_LIMIT || self.steps.get() > STEP_LIMIT => vec![Type::Plain(Types::ANY)],
            Type::Named(name) => match self.named.get(name) {
                Some(named) => self.choices(named, depth + 1),
                None => vec![Type::Plain(IMPORTED.iter().find(|it| it.0 == name).map_or(Types::ANY, |it| it.1))],
            },
            Type::Union(members) => members.iter().flat_map(|it| self.choices(it, depth + 1)).collect(),
            Type::Intersection(parts) => {
                let join = |left: Vec<Type>, right: Vec<Type>| {
                    let pairs = left.iter().flat_map(|left| right.iter().map(move |right| both(left, right)));
                    pairs.take(1000).collect()
                };
                parts.iter().map(|it| self.choices(it, depth + 1)).reduce(join).unwrap_or_default()
            }
            plain => vec![plain.clone()],
        }
    }

    /// The strings that an object's member can be.
    fn words(&self, object: &Type, key: &str) -> Vec<String> {
        let choices = member(object, key).into_iter().flat_map(|it| self.choices(&it.value, 0));
        choices.filter_map(|it| if let Type::Word(word) = it { Some(word) } else { None }).collect()
    }

    /// The kinds that one declared line stands for, each with its own type.
    fn kinds_of(&self, line: Type) -> Vec<(String, Type)> {
        let of_each = |prefix: &str, words: Vec<String>| {
            words.into_iter().map(|word| (format!("{prefix}{word}"), line.clone())).collect()
        };
        let kinds = self.words(&line, "type");
        match kinds.first().map_or("", String::as_str) {
            "system" => of_each("system/", self.words(&line, "subtype")),
            "stream_event" => {
                let events = kinds::EVENTS.members().filter(|event| !["ping", "error"].contains(event));
                of_each("stream_event/", events.map(str::to_owned).collect())
            }
            "control_request" => {
                let requests = member(&line, "request").into_iter().flat_map(|it| self.choices(&it.value, 0));
                let named = requests.filter_map(|it| Some((self.words(&it, "subtype").pop()?, it)));
                named.map(|(subtype, it)| (format!("control_request/{subtype}"), with(&line, "request", it))).collect()
            }
            "control_response" => self.responses(&line).chain([("control_response".into(), line.clone())]).collect(),
            _ => of_each("", kinds),
        }
    }

    /// The answer to `SDKControlInterruptRequest` holds an `SDKControlInterruptResponse`.
    fn responses(&self, line: &Type) -> impl Iterator<Item = (String, Type)> {
        let outcomes = member(line, "response").map(|it| self.choices(&it.value, 0)).unwrap_or_default();
        self.named.iter().filter_map(move |(name, payload)| {
            let request = self.named.get(&format!("{}Request", name.strip_suffix("Response")?))?;
            let subtype = self.words(self.choices(request, 0).first()?, "subtype").pop()?;
            let outcomes = outcomes.iter().map(|outcome| with(outcome, "response", payload.clone())).collect();
            let line = with(line, "response", Type::Union(outcomes));
            (!kinds::REQUESTS.knows(&subtype)).then(|| (format!("control_response/{subtype}"), line))
        })
    }

    /// Adds a place and all that is inside it. `key` is the key, or the kind of block, that leads to it.
    fn describe(&self, shape: &mut Shape, path: &FieldPath, key: &str, holds: Holds, written: &Type) {
        let choices = self.choices(written, 0);
        if choices.is_empty() {
            return;
        }
        let field = shape.entry(path.clone()).or_default();
        for choice in &choices {
            field.types = field.types.with(match choice {
                _ if holds == Holds::Data => Types::ANY,
                Type::Plain(types) => *types,
                Type::Word(_) => Types::STRING,
                Type::List(_) => Types::LIST,
                _ => Types::OBJECT,
            });
            if let Type::Word(word) = choice
                && !word.is_empty()
                && !word.contains(char::is_whitespace)
            {
                field.values.insert(word.clone());
            }
        }
        if field.types.has(Types::ANY) {
            field.types = Types::ANY;
        }
        // A response can list whole requests, which have their own entries.
        let is_whole_line = matches!(written, Type::Named(name) if name == "SDKControlRequest");
        if holds.is_opaque() || is_whole_line || path.segments.len() >= DEPTH_LIMIT {
            return;
        }
        let is_item = path.segments.last() == Some(&Segment::Items);
        let (mut variants, mut objects) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for choice in &choices {
            match choice {
                Type::List(items) => self.describe(shape, &path.join(Segment::Items), "[]", Holds::Protocol, items),
                Type::Map(values) if !matches!(**values, Type::Plain(Types::ANY)) => {
                    self.describe(shape, &path.join(Segment::Values), "*", Holds::Protocol, values);
                }
                Type::Object(_) => match self.words(choice, "type") {
                    words if is_item && !words.is_empty() => {
                        let words = words.into_iter().filter(|word| !fields::is_data_key(word));
                        words.for_each(|word| variants.entry(word).or_default().push(choice.clone()));
                    }
                    _ => objects.push(choice),
                },
                _ => {}
            }
        }
        for (word, objects) in variants {
            let path = path.join(Segment::Variant(word.clone()));
            self.describe(shape, &path, &word, Holds::Protocol, &Type::Union(objects));
        }
        self.describe_members(shape, path, key, &objects);
    }

    fn describe_members(&self, shape: &mut Shape, path: &FieldPath, within: &str, objects: &[&Type]) {
        let keys: BTreeSet<_> = objects.iter().flat_map(|object| members(object)).map(|it| &it.key).collect();
        for key in keys.into_iter().filter(|key| !fields::is_data_key(key)) {
            let found: Vec<_> = objects.iter().filter_map(|object| member(object, key)).collect();
            let (path, holds) = (path.join(Segment::Field(key.clone())), fields::holds(&path.kind, within, key));
            self.describe(shape, &path, key, holds, &Type::Union(found.iter().map(|it| it.value.clone()).collect()));
            if let Some(field) = shape.get_mut(&path) {
                field.is_optional |= found.len() < objects.len() || found.iter().any(|it| it.is_optional);
            }
        }
    }
}

fn members(object: &Type) -> &[Member] {
    if let Type::Object(members) = object { members } else { &[] }
}

/// The last of that name, which is the narrowest in an intersection.
fn member<'a>(object: &'a Type, key: &str) -> Option<&'a Member> {
    members(object).iter().rfind(|member| member.key == key)
}

/// The object with another type for one member, if it has that.
fn with(object: &Type, key: &str, value: Type) -> Type {
    let mut members = members(object).to_vec();
    members.iter_mut().filter(|member| member.key == key).for_each(|member| member.value = value.clone());
    Type::Object(members)
}

fn both(left: &Type, right: &Type) -> Type {
    match (left, right) {
        (Type::Object(left), Type::Object(right)) => Type::Object([&left[..], right].concat()),
        (Type::Plain(Types::ANY | Types::OBJECT), other) | (other, _) => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r#"
        import type { UUID } from 'crypto';
        declare type StdoutMessage = coreTypes.SDKMessage | SDKControlRequest | SDKControlResponse;
        /** type: 'comment' */
        export declare type SDKMessage = Done | Failed | ({ type: 'system' } & Note);
        type Done = { type: 'result'; subtype: 'success'; uuid: UUID; result: string; usage: Record<string, Use> };
        type Failed = { type: 'result'; subtype: 'error_a' | 'error_b'; uuid: UUID; usage: Record<string, Use> };
        interface Use { cost?: number | null }
        interface Note extends Use { subtype: 'note'; rows: readonly ({ type: 'a'; input: { x: 1 } } | string)[] }
        type SDKControlRequest = { type: 'control_request'; request: SDKControlStopRequest | { subtype: 'can_use_tool' } };
        type SDKControlStopRequest = { subtype: 'stop' };
        type SDKControlStopResponse = { stopped: true };
        type SDKControlResponse = { type: 'control_response'; response: { response?: Record<string, unknown> } };
    "#;

    #[test]
    fn types_become_the_places_that_drift_names() {
        let shape = shape(SOURCE).unwrap();
        let told = |name: &str| -> Option<String> {
            let field = shape.get(&FieldPath::parse(name))?;
            let words = field.types.words().map(str::to_owned).chain(field.values.iter().cloned());
            Some(words.chain(field.is_optional.then(|| "optional".into())).collect::<Vec<_>>().join(" "))
        };
        for (name, expected) in [
            ("result.subtype", Some("string error_a error_b success")),
            ("result.uuid", Some("string")),
            ("result.result", Some("string optional")),
            ("result.usage.*.cost", Some("number null optional")),
            ("system/note.cost", Some("number null optional")),
            ("system/note.rows[]", Some("string object")),
            ("system/note.rows[a].input", Some("object")),
            ("system/note.rows[a].input.x", None),
            ("control_request/can_use_tool.request.subtype", Some("string can_use_tool")),
            ("control_request/stop", None),
            ("client/control_request/stop", Some("object")),
            ("control_response/stop.response.response.stopped", Some("boolean")),
        ] {
            assert_eq!(told(name).as_deref(), expected, "{name}");
        }
    }

    #[test]
    fn a_file_that_is_broken_or_endless_is_refused() {
        assert!(shape("type SDKMessage = {").is_err());
        assert!(shape("type Other = string").unwrap_err().contains("declares no messages"));
        let endless = "type SDKMessage = { type: 'x'; a: A }; type A = { a: A; b: A; c: A; d: A | A | A | A | A }";
        assert!(shape(endless).unwrap_err().contains("without end"));
    }
}
