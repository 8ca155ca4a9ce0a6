//! Keys that their issuer marks with a prefix. Most of the prefixes are those that gitleaks 8 lists.

/// Prefixes, and the least number of letters, digits, `_` and `-` that follow them.
const PREFIXES: [(&str, usize); 4] = [
    // Anthropic and OpenAI.
    ("sk-(?:ant|proj|svcacct|admin|or)-", 8),
    // Google, PyPI, Sentry, Shopify, Square, Supabase, Tailscale, Docker, Vault, Heroku, Atlassian and others.
    (
        r"GOCSPX-|GR1348941|pypi-Ag|sntry[su]_|shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-|sb_secret_|tskey-[a-z]+-|dckr_pat_|hv[sbr]\.|HRKU-|ATATT3|pscale_(?:tkn|oauth|pw)_|github_pat_|glsa_|lsv2_(?:pt|sk)_",
        20,
    ),
    // Google, Postman, Linear, DigitalOcean, Doppler, RubyGems, Brevo, Fly.io, OpenShift, Figma, age and others.
    (
        r"AIza|PMAK-|lin_api_|do[opr]_v1_|dp\.(?:pt|st|sa|ct)\.|rubygems_|xkeysib-|fo1_|sha256~|figd_|AGE-SECRET-KEY-1|CLOJARS_|duffel_(?:test|live)_|shippo_(?:test|live)_|fio-u-|nvapi-",
        30,
    ),
    // xAI, Perplexity, Groq, Replicate, Notion, Netlify, Pulumi, Prefect, ReadMe, Sourcegraph and Supabase.
    (r"(?:(?:xai|pplx|pul)-|(?:gsk|r8|ntn|nfp|pnu|rdme|sgp|sbp|api_org)_)[A-Za-z0-9]{30}", 0),
];

/// Keys with an alphabet or parts of their own.
const OTHERS: [&str; 24] = [
    r"sk-[A-Za-z0-9]{20,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"gl(?:pat|dt|rt|ptt|ft|ffct|cbt|oas|soat|imt|agent)-[\w-]{16,}(?:\.[0-9a-z]{2}\.?[0-9a-z]{7,9})?",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    r"ya29\.[\w-]{20,}(?:\.[\w-]{10,})*",
    r"(?:xox[abeoprs]|xapp)-[0-9][A-Za-z0-9-]{9,}",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{20,}",
    r"discord(?:app)?\.com/api/webhooks/[0-9]+/[\w-]{20,}",
    r"webhook\.office\.com/webhookb2/[\w@/-]{20,}",
    r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{10,}",
    r"(?:whsec_|glc_|ops_eyJ|fm[12][ar]?_|bedrock-api-key-|ABSK)[A-Za-z0-9+/]{20,}=*",
    r"(?:npm|hf)_[A-Za-z0-9]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*[A-Za-z0-9_])*",
    // Databricks, Twilio and Mailgun.
    r"(?:dapi|SK|key-)[0-9a-f]{32}(?:-[0-9])?\b",
    // Alibaba, Artifactory, Airtable, Dynatrace, Terraform Cloud, Microsoft Entra, Telegram, Mailchimp and Facebook.
    r"LTAI[A-Za-z0-9]{20}\b",
    r"AKCp[A-Za-z0-9]{60,}",
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",
    r"dt0c01\.\w{24}\.\w{64}",
    r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}",
    r"[\w~.]{3}[0-9]Q~[\w~.-]{31,34}",
    r"(?:bot)?[0-9]{8,10}:AA[\w-]{33}",
    r"[0-9a-f]{32}-us[0-9]{1,2}\b",
    r"EAA[MC][A-Za-z0-9]{100,}",
];

/// Its one group is the key.
pub fn pattern() -> String {
    let prefixed = PREFIXES.map(|(prefix, least)| format!(r"(?:{prefix})[\w-]{{{least},}}"));
    format!(r"(?-u)(?:\b|_)({}|{})", prefixed.join("|"), OTHERS.join("|"))
}
