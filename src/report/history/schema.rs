//! A JSON Schema of the lines of one release, which is open to kinds and fields that it does not know.

use std::collections::BTreeMap;

use semver::Version;
use serde_json::{Map, Value, json};

use crate::protocol::history::{History, Source};
use crate::protocol::path::{CLIENT, FieldPath, Segment};
use crate::protocol::shape::{Field, Shape, Types};

const RESPONSE: &str = "control_response";

#[derive(Default)]
struct SchemaNode {
    field: Field,
    is_declared: bool,
    is_required: bool,
    /// The one value that it has in this kind.
    constant: Option<String>,
    children: BTreeMap<Segment, SchemaNode>,
}

/// Where a source lacks the release, the releases on both sides of it stand in, and the description says so.
pub fn messages(history: &History, release: &Version) -> Value {
    let used = Source::BOTH.map(|source| match history.has(source, release) {
        true => vec![release],
        false => history.neighbours(source, release).into_iter().flatten().collect(),
    });
    let shapes =
        Source::BOTH.map(|it| used[it as usize].iter().filter_map(|release| history.shape(it, release)).collect());
    let mut kinds = trees(&shapes);
    let mut definitions = payloads(&mut kinds);
    let answers: Vec<_> = definitions.keys().map(|name| reference(name)).chain([json!({"type": "object"})]).collect();
    let (mut known, mut selectors) = (Vec::new(), Vec::new());
    for (kind, mut tree) in kinds {
        let mut selector = SchemaNode::default();
        [&mut tree, &mut selector].into_iter().for_each(|node| node.fix_kind(&kind));
        let mut schema = tree.schema("");
        if let Some(payload) =
            schema.pointer_mut("/properties/response/properties/response").filter(|_| kind == RESPONSE)
        {
            *payload = json!({"anyOf": answers});
        }
        let name = type_name(&kind) + "Line";
        known.push(reference(&name));
        selectors.push(selector.schema(""));
        definitions.insert(name, schema);
    }
    definitions.insert("KnownLine".into(), json!({"anyOf": known}));
    let properties = json!({"type": {"type": "string"}, "subtype": {"type": "string"}});
    let other = json!({"type": "object", "required": ["type"], "properties": properties, "not": {"anyOf": selectors}});
    definitions.insert("OtherLine".into(), other);
    let [observed, declared] = used.map(|it| it.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and "));
    let origin = history.origin().map(|origin| format!(", {origin}")).unwrap_or_default();
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Line",
        "description": format!(
            "A line to or from Claude Code {release}, from what was observed of {observed} and declared for \
             {declared}{origin}."
        ),
        "anyOf": [reference("KnownLine"), reference("OtherLine")],
        "definitions": definitions,
    })
}

/// A tree for each kind. A line does not say which way it goes, so the two directions are one.
fn trees([observed, declared]: &[Vec<Shape>; 2]) -> BTreeMap<String, SchemaNode> {
    let mut kinds = BTreeMap::<String, SchemaNode>::new();
    for (path, field) in observed.iter().chain(declared).flatten().filter(|(path, _)| !path.kind.contains('(')) {
        let kind = path.kind.trim_start_matches(CLIENT);
        let is_always_in = |shape: &Shape| shape.get(path).is_some_and(|field| !field.is_optional);
        let had_no_occasion = |shape: &Shape| path.parent().is_none_or(|parent| !shape.contains_key(&parent));
        // The CLI takes less from a client than the SDK's types ask for.
        let from_client = FieldPath::of_kind(&format!("{CLIENT}{kind}"));
        let node = kinds.entry(kind.into()).or_default().at(&path.segments);
        node.field.widen(field);
        // The Python SDK sends null for some fields that it has no value for.
        if path.is_from_client() && field.is_optional {
            node.field.types = node.field.types.with(Types::NULL);
        }
        node.is_declared |= declared.iter().any(|shape| shape.contains_key(path));
        node.is_required = node.is_declared
            && declared.iter().all(|shape| is_always_in(shape) && !shape.contains_key(&from_client))
            && observed.iter().all(|shape| is_always_in(shape) || had_no_occasion(shape));
    }
    kinds
}

/// A response does not name its request either. So all responses are one kind, and each payload is a definition.
fn payloads(kinds: &mut BTreeMap<String, SchemaNode>) -> Map<String, Value> {
    let inside = ["response", "response"].map(|key| Segment::Field(key.into()));
    let responses: Vec<_> = kinds.extract_if(.., |kind, _| kind.starts_with("control_response/")).collect();
    let mut definitions = Map::new();
    for (kind, mut tree) in responses {
        let payload = std::mem::take(tree.at(&inside));
        if !payload.children.is_empty() {
            definitions.insert(type_name(&kind[RESPONSE.len()..]) + "Response", payload.schema(""));
        }
        kinds.entry(RESPONSE.into()).or_default().absorb(tree);
    }
    definitions
}

impl SchemaNode {
    fn at(&mut self, segments: &[Segment]) -> &mut Self {
        segments.iter().fold(self, |node, segment| node.children.entry(segment.clone()).or_default())
    }

    fn absorb(&mut self, other: Self) {
        self.field.widen(&other.field);
        other.children.into_iter().for_each(|(segment, child)| self.children.entry(segment).or_default().absorb(child));
    }

    /// Sets the fields that tell this kind from others.
    fn fix_kind(&mut self, kind: &str) {
        let (family, member) = kind.split_once('/').map_or((kind, None), |(family, member)| (family, Some(member)));
        self.fix(&["type"], family);
        match (family, member) {
            ("stream_event", Some(member)) => self.fix(&["event", "type"], member),
            ("control_request", Some(member)) => self.fix(&["request", "subtype"], member),
            (_, Some(member)) => self.fix(&["subtype"], member),
            (_, None) => {}
        }
    }

    fn fix(&mut self, keys: &[&str], word: &str) {
        let mut node = self;
        for key in keys {
            (node.field.types, node.is_declared) = (Types::OBJECT, true);
            node = node.at(&[Segment::Field((*key).into())]);
            node.is_required = true;
        }
        node.constant = Some(word.into());
    }

    /// The scenarios show only some of what a field can hold, so one that is not declared gets more room.
    fn types(&self, key: &str) -> Types {
        match self.field.types {
            types if self.is_declared => types,
            Types::NULL => Types::ANY,
            // The Messages API takes either.
            types if key == "content" => types.with(Types::STRING).with(Types::LIST).with(Types::NULL),
            types if key.is_empty() => types,
            types => types.with(Types::NULL),
        }
    }

    fn schema(&self, key: &str) -> Value {
        self.schema_with(key, None)
    }

    /// `variants` are those of the list that holds this node as its items.
    fn schema_with(&self, key: &str, variants: Option<&Self>) -> Value {
        let types = self.types(key);
        match &self.constant {
            Some(word) => return json!({"type": "string", "const": word}),
            None if types.has(Types::ANY) || types.is_empty() => return json!({}),
            None => {}
        }
        let words: Vec<_> = types.words().collect();
        let mut schema = json!({"type": if let [only] = words[..] { json!(only) } else { json!(words) }});
        if !self.field.values.is_empty() {
            schema["examples"] = json!(self.field.values);
        }
        let has_fields = self.children.keys().any(|segment| matches!(segment, Segment::Field(_)));
        let mut required = Vec::new();
        for (segment, child) in &self.children {
            match segment {
                Segment::Field(key) => {
                    schema["properties"][key] = child.schema(key);
                    required.extend(child.is_required.then_some(key));
                }
                Segment::Items => schema["items"] = child.schema_with("", Some(self)),
                Segment::Values if !has_fields => schema["additionalProperties"] = child.schema("*"),
                Segment::Values | Segment::Variant(_) => {}
            }
        }
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        match variants {
            Some(list) => list.with_variants(schema),
            None if self.children.contains_key(&Segment::Items) => schema,
            None => self.with_variants(schema),
        }
    }

    /// `other` is for an object of any `type` but the known ones.
    fn with_variants(&self, mut other: Value) -> Value {
        let (mut words, mut choices) = (Vec::new(), Vec::new());
        for (segment, child) in &self.children {
            let Segment::Variant(word) = segment else { continue };
            let mut schema = child.schema("");
            schema["properties"]["type"] = json!({"type": "string", "const": word});
            let required = schema["required"].as_array().into_iter().flatten().filter(|key| *key != "type");
            schema["required"] = required.cloned().chain([json!("type")]).collect();
            words.push(word);
            choices.push(schema);
        }
        if choices.is_empty() {
            return other;
        }
        other["not"] = json!({"type": "object", "required": ["type"], "properties": {"type": {"enum": words}}});
        other["properties"]["type"] = json!({"type": "string"});
        choices.push(other);
        json!({"anyOf": choices})
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}

/// `SystemTaskStarted` for `system/task_started`.
fn type_name(kind: &str) -> String {
    let words = kind.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}
