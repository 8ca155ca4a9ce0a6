//! Reads the named types of a TypeScript declaration file, as far as JSON can hold them. Nothing is run.

use std::collections::BTreeMap;

use oxc_allocator::Allocator;
use oxc_ast::ast::{Declaration, Statement, TSLiteral, TSSignature, TSType, TSTypeName, TSTypeReference};
use oxc_parser::Parser;
use oxc_span::SourceType;

use crate::protocol::shape::Types;

#[derive(Clone, Debug)]
pub enum Type {
    Plain(Types),
    /// One string, and no other.
    Word(String),
    List(Box<Type>),
    Object(Vec<Member>),
    /// An object whose keys are data.
    Map(Box<Type>),
    Union(Vec<Type>),
    Intersection(Vec<Type>),
    Named(String),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub key: String,
    pub is_optional: bool,
    pub value: Type,
}

/// The error is the first mistake in the text.
pub fn named_types(source: &str) -> Result<BTreeMap<String, Type>, String> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, source, SourceType::d_ts()).parse();
    if parsed.panicked {
        return Err(parsed.diagnostics.iter().next().map(ToString::to_string).unwrap_or_default());
    }
    let declarations = parsed.program.body.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    });
    let named = declarations.filter_map(|declaration| match declaration {
        Declaration::TSTypeAliasDeclaration(alias) => Some((alias.id.name.to_string(), of(&alias.type_annotation))),
        Declaration::TSInterfaceDeclaration(interface) => {
            let bases = interface.extends.iter().map(|base| Type::Named(last_name(&base.type_name)));
            let parts = bases.chain([object(&interface.body.body)]).collect();
            Some((interface.id.name.to_string(), Type::Intersection(parts)))
        }
        _ => None,
    });
    Ok(named.collect())
}

fn of(written: &TSType) -> Type {
    match written {
        TSType::TSStringKeyword(_) | TSType::TSTemplateLiteralType(_) => Type::Plain(Types::STRING),
        TSType::TSNumberKeyword(_) => Type::Plain(Types::NUMBER),
        TSType::TSBooleanKeyword(_) => Type::Plain(Types::BOOLEAN),
        TSType::TSNullKeyword(_) => Type::Plain(Types::NULL),
        TSType::TSObjectKeyword(_) | TSType::TSMappedType(_) => Type::Plain(Types::OBJECT),
        TSType::TSTupleType(_) => Type::Plain(Types::LIST),
        TSType::TSUndefinedKeyword(_) | TSType::TSNeverKeyword(_) => Type::Union(Vec::new()),
        TSType::TSLiteralType(literal) => match &literal.literal {
            TSLiteral::StringLiteral(word) => Type::Word(word.value.to_string()),
            TSLiteral::TemplateLiteral(_) => Type::Plain(Types::STRING),
            TSLiteral::BooleanLiteral(_) => Type::Plain(Types::BOOLEAN),
            _ => Type::Plain(Types::NUMBER),
        },
        TSType::TSArrayType(list) => Type::List(of(&list.element_type).into()),
        TSType::TSTypeLiteral(literal) => object(&literal.members),
        TSType::TSUnionType(union) => Type::Union(union.types.iter().map(of).collect()),
        TSType::TSIntersectionType(parts) => Type::Intersection(parts.types.iter().map(of).collect()),
        TSType::TSParenthesizedType(inner) => of(&inner.type_annotation),
        TSType::TSTypeOperatorType(it) if it.operator.to_str() == "readonly" => of(&it.type_annotation),
        TSType::TSTypeReference(reference) => referred(reference),
        _ => Type::Plain(Types::ANY),
    }
}

fn referred(reference: &TSTypeReference) -> Type {
    let mut arguments = reference.type_arguments.iter().flat_map(|list| &list.params).map(of);
    let name = last_name(&reference.type_name);
    match (&*name, arguments.next_back()) {
        ("Array" | "ReadonlyArray", Some(items)) => Type::List(items.into()),
        ("Record", Some(values)) => Type::Map(values.into()),
        ("Readonly", Some(inner)) | ("Partial", Some(inner @ Type::Map(_))) => inner,
        ("Partial" | "Omit" | "Pick" | "Required", Some(_)) => Type::Plain(Types::OBJECT),
        _ => Type::Named(name),
    }
}

/// The SDK's namespaces only export its own types again, so `coreTypes.SDKMessage` is `SDKMessage`.
fn last_name(name: &TSTypeName) -> String {
    match name {
        TSTypeName::IdentifierReference(name) => name.name.to_string(),
        TSTypeName::QualifiedName(name) => name.right.name.to_string(),
        TSTypeName::ThisExpression(_) => String::new(),
    }
}

fn object(signatures: &[TSSignature]) -> Type {
    if let [TSSignature::TSIndexSignature(only)] = signatures {
        return Type::Map(of(&only.type_annotation.type_annotation).into());
    }
    let members = signatures.iter().filter_map(|signature| {
        let TSSignature::TSPropertySignature(it) = signature else { return None };
        let value = of(&it.type_annotation.as_ref()?.type_annotation);
        Some(Member { key: it.key.static_name()?.into(), is_optional: it.optional, value })
    });
    Type::Object(members.collect())
}
