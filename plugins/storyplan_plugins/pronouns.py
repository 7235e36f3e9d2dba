"""English personal pronouns, and the titles that imply one."""

FORMS = {
    "i": ("i", "me", "my", "mine", "myself"),
    "we": ("we", "us", "our", "ours", "ourselves"),
    "you": ("you", "your", "yours", "yourself", "yourselves", "thou", "thee", "thy", "thine", "ye"),
    "he": ("he", "him", "his", "himself"),
    "she": ("she", "her", "hers", "herself"),
    "they": ("they", "them", "their", "theirs", "themselves"),
    "it": ("it", "its", "itself"),
}
#: Each form's subject form: "him" → "he".
SUBJECT = {form: subject for subject, forms in FORMS.items() for form in forms}

TITLES = {
    **dict.fromkeys(("mr", "sir", "lord", "king", "prince", "uncle", "father", "brother"), "he"),
    **dict.fromkeys(("mrs", "ms", "miss", "madam", "madame", "lady", "queen", "princess"), "she"),
    **dict.fromkeys(("aunt", "mother", "sister"), "she"),
}
