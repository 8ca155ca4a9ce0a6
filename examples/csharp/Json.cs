using System.Text.Json;
using System.Text.RegularExpressions;

namespace Chat;

/// <summary>Reads JSON in which any field may be missing.</summary>
internal static class Json
{
    /// <summary>The value at the path, or one whose kind is Undefined.</summary>
    public static JsonElement At(this JsonElement json, params string[] path) => path.Aggregate(json, (value, key) =>
        value.ValueKind == JsonValueKind.Object && value.TryGetProperty(key, out var inner) ? inner : default);

    public static bool Has(this JsonElement json, string key) =>
        json.At(key).ValueKind is not (JsonValueKind.Undefined or JsonValueKind.Null);

    /// <summary>The string at the path, or an empty one.</summary>
    public static string Text(this JsonElement json, params string[] path) =>
        // GetString throws at half of a surrogate pair, which the CLI does send.
        json.At(path) is { ValueKind: JsonValueKind.String } text ? Regex.Unescape(text.GetRawText()[1..^1]) : "";
}
