import io
import wave
buffer = io.BytesIO()
with wave.open(buffer, "wb") as sound:
    sound.setnchannels(1)
    sound.setsampwidth(1)
    sound.setframerate(8000)  # in
    sound.writeframes(b"ab")
buffer.seek(0)
result = wave.open(buffer).getframerate()  # in
