import email
import email.message
import email.policy
message = email.message.EmailMessage()  # in
subject = "Invoice " + str(7)  # in
message["Subject"] = subject  # in
message.set_content("body")
text = message.as_bytes()  # in
result = str(email.message_from_bytes(text, policy=email.policy.default)["subject"])  # in
